"""What every mend shares. They reach into moto, so they hold for the version in environment.yml only."""

from functools import wraps

ACCOUNT_ID = "123456789012"


def mend(owner, name):
    """Replaces a method of moto's. The replacement takes the original as its first argument."""

    def install(replacement):
        original = getattr(owner, name)

        @wraps(original)
        def mended(self, *args, **kwargs):
            return replacement(original, self, *args, **kwargs)

        setattr(owner, name, mended)
        return replacement

    return install
