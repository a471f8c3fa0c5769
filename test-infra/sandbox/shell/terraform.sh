# Stands before terraform and tofu, and keeps them away from anything real: a refresh against the sandbox would
# empty a real state. Sourced with $real (the program), $sandbox (the sandbox's folder) and $name (its name) set.
# It runs before every Terraform command, so the usual path starts no other process.

refuse() {
  printf 'ekstack-sandbox: refusing to run Terraform: %s\n' "$1" >&2
  exit 1
}

newline='
'
outside=
named=

# A state outside the sandbox's state and temporary folders is ours only while it is exactly as one of our runs left it.
check_state() {
  named=yes
  case $1 in /*) state=$1 ;; *) state=$root/$1 ;; esac
  case $state in
    */../*) ;;
    "$sandbox"/state/* | "$sandbox"/tmp/*) [ -L "$state" ] || return 0 ;;
  esac
  if [ -s "$state" ] && ! grep -qxF "$(cksum <"$state") $state" "$sandbox/states"; then
    refuse "$state was not made by this sandbox, and may describe real infrastructure. Work in a copy of the folder that has no state."
  fi
  outside=$outside$state$newline
}

root=$PWD
command=
previous=
for argument; do
  case $argument in
    -chdir=/*) root=${argument#*=} ;;
    -chdir=*) root=$PWD/${argument#*=} ;;
    -state=* | -state-out=* | --state=* | --state-out=*) check_state "${argument#*=}" ;;
    -backend-config=path=*) check_state "${argument#*=path=}" ;;
    -*) ;;
    *) case $previous in -state | -state-out | --state | --state-out) check_state "$argument" ;; *) : "${command:=$argument}" ;; esac ;;
  esac
  previous=$argument
done
case $command in '' | version | fmt | validate) exec "$real" "$@" ;; esac

# The chart repository looks here for the charts that it must offer.
printf '%s\n' "$root" >>"$sandbox/visited"

: "${TF_DATA_DIR:=.terraform}"
case $TF_DATA_DIR in /*) data=$TF_DATA_DIR ;; *) data=$root/$TF_DATA_DIR ;; esac

# `init` leaves the backend's settings here, one to a line, wherever they came from.
backend=
workspaces=$root/terraform.tfstate.d
if [ -f "$data/terraform.tfstate" ]; then
  while read -r key value; do
    value=${value%,}
    case $value in \"*\") value=${value#\"} value=${value%\"} ;; *) continue ;; esac
    case $value in *\\*) value=$(printf '%s' "$value" | sed 's/\\u0026/\&/g; s/\\u003c/</g; s/\\u003e/>/g; s/\\\(["\\]\)/\1/g') ;; esac
    case $backend$key in
      '"type":') backend=$value ;;
      'local"path":') check_state "$value" ;;
      'local"workspace_dir":') case $value in /*) workspaces=$value ;; *) workspaces=$root/$value ;; esac ;;
      's3"s3":' | 's3"endpoint":') [ "$value" = "$AWS_ENDPOINT_URL" ] || refuse "the state is kept at $value, outside the sandbox." ;;
    esac
  done <"$data/terraform.tfstate"
fi
case $backend in '' | local | s3) ;; *) refuse "the $backend backend keeps its state outside the sandbox. Use a local or an s3 backend." ;; esac

# The default state is used where no backend names another, and `init` offers to move it where one does.
if [ -s "$root/terraform.tfstate" ] || { [ -z "$named" ] && [ "$backend" != s3 ] && [ "$command" != init ]; }; then
  check_state terraform.tfstate
fi
for file in "$workspaces"/*/terraform.tfstate; do
  [ -e "$file" ] && check_state "$file"
done

# The sandbox's providers are conda-forge's builds, whose hashes differ from the registry's. So each folder's own
# lock file is set aside, and clean-up.sh puts it back.
if [ "$command" = init ]; then
  lock=$root/.terraform.lock.hcl
  if ! grep -qxF "$root" "$sandbox/roots"; then
    printf '%s\n' "$root" >>"$sandbox/roots"
    [ -f "$lock" ] && cp -p "$lock" "$lock.$name"
  fi
  if grep -qs '"zh:' "$lock"; then mv "$lock" "$lock.$name"; fi
fi

[ -z "$outside" ] && exec "$real" "$@"

exec 3<&0
"$real" "$@" <&3 &
child=$!
trap : INT
trap 'kill $child' TERM HUP
while wait $child; status=$?; kill -0 $child 2>/dev/null; do :; done
set -f
IFS=$newline
for state in $outside; do
  [ -f "$state" ] && printf '%s %s\n' "$(cksum <"$state")" "$state" >>"$sandbox/states"
done
exit $status
