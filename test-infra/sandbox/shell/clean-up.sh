# Takes back what terraform.sh left in the user's folders, and removes the sandbox's own. $1: that folder.
sandbox=$1
name=${sandbox##*/}

while IFS= read -r root; do
  rm -rf "$root/.terraform/$name"
  rmdir "$root/.terraform"
  lock=$root/.terraform.lock.hcl
  if [ -f "$lock.$name" ]; then
    mv "$lock.$name" "$lock"
  elif ! grep -q '"zh:' "$lock"; then
    rm -f "$lock"
  fi
done <"$sandbox/roots"

# These states describe resources that are gone now. One that anything else has written to since is not ours.
while read -r sum size state; do
  [ "$(cksum <"$state")" = "$sum $size" ] && rm -f "$state" "$state.backup"
done <"$sandbox/states"

# After a SIGKILL the tools are still dying, and may write for a moment more.
rm -rf "$sandbox" || { sleep 1; rm -rf "$sandbox"; }
