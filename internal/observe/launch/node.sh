# This is the first node on the watched command's PATH. It adds the probe, whatever
# a script has done to NODE_OPTIONS, by the rule of preload in install.go.
# shim_unix.go sets the variables that start with tuneloop_ above this line.

# start_node also takes back what this shell has done to the environment, where Linux tells.
start_node() {
	[ -n "$BASH" ] && [ -r /proc/self/environ ] || exec node "$@"
	set -- node "$@"
	while IFS= read -r -d '' tuneloop_pair; do
		case $tuneloop_pair in
		_=* | PWD=* | OLDPWD=* | SHLVL=*) set -- "$tuneloop_pair" "$@" ;;
		esac
	done </proc/self/environ
	exec /usr/bin/env -u _ -u PWD -u OLDPWD -u SHLVL "$@"
}

# Leaving PATH finds the real node, and keeps a version manager from coming back here.
PATH=:$PATH:
while [ "${PATH#*":$tuneloop_shims:"}" != "$PATH" ]; do
	PATH=${PATH%%":$tuneloop_shims:"*}:${PATH#*":$tuneloop_shims:"}
done
PATH=${PATH#:}
PATH=${PATH%:}

[ "$NODE_OPTIONS" = "$tuneloop_option" ] && unset NODE_OPTIONS
while [ "${NODE_OPTIONS#*"$tuneloop_option"}" != "$NODE_OPTIONS" ]; do
	tuneloop_after=${NODE_OPTIONS#*"$tuneloop_option"}
	NODE_OPTIONS=${NODE_OPTIONS%%"$tuneloop_option"*}${tuneloop_after# }
done

case " $* $NODE_OPTIONS " in
*" --permission "* | *" --experimental-permission "*)
	echo "$tuneloop_permission_obstacle" >>"$tuneloop_obstacles"
	start_node "$@"
	;;
esac
case " $*" in
*" --env-file"*) start_node --require "$tuneloop_script" "$@" ;;
esac
export NODE_OPTIONS="$tuneloop_option${NODE_OPTIONS+ $NODE_OPTIONS}"
start_node "$@"
