"""Runs moto, mended, on the loopback port in argv. Only the gateway calls it."""

import gc
import json
import logging
import sys

# Importing moto makes millions of objects that all stay. Collecting among them would double the start-up time.
gc.disable()

import disks  # noqa: E402, F401
import filters  # noqa: E402, F401
import iam  # noqa: E402, F401
import images  # noqa: E402
import instances  # noqa: E402
import interfaces  # noqa: E402, F401
import launch_templates  # noqa: E402, F401
import logs  # noqa: E402, F401
import network  # noqa: E402, F401
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app  # noqa: E402
from werkzeug.serving import make_server  # noqa: E402
from werkzeug.wrappers import Request, Response  # noqa: E402

OWN_FUNCTIONS = {
    "/_sandbox/ping": lambda: True,
    "/_sandbox/machines": instances.machines,
    "/_sandbox/publish_images": images.publish,
}

aws = DomainDispatcherApplication(create_backend_app)


def route(environ, start_response):
    function = OWN_FUNCTIONS.get(environ["PATH_INFO"])
    if function is None:
        return aws(environ, start_response)
    answer = function(*json.loads(Request(environ).data))
    return Response(json.dumps(answer))(environ, start_response)


def application(environ, start_response):
    try:
        return route(environ, start_response)
    except Exception as error:
        logging.exception(environ["PATH_INFO"])
        return Response(f"{type(error).__name__}: {error}", status=500)(environ, start_response)


logging.getLogger("werkzeug").setLevel(logging.ERROR)
gc.freeze()
gc.set_threshold(50_000)
gc.enable()
make_server("127.0.0.1", int(sys.argv[1]), application, threaded=True).serve_forever()
