# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completes tracectl's words. Verbs and options come from its own help.

# Pressing Tab must not load the module, so this asks only a daemon that is there.
_tracectl_ask() {
	[[ -S ${TRACEMARK_SOCKET:-/run/tracemark/control} ]] && "$program" "$@" 2>/dev/null
}

_tracectl_sessions() {
	_tracectl_ask status | sed -n 's/^\([^ ]*\): .*/\1/p'
}

_tracectl_events() {
	local events

	events=$(_tracectl_ask list --names)
	echo default markers all "$events"
	cut -d: -f1 <<<"$events" | uniq
	cut -d: -f2 <<<"$events"
}

_tracectl_verbs() {
	"$program" help | sed -n 's/^  \([a-z]*\) .*/\1/p'
}

_tracectl_options() {
	"$program" "$verb" --help 2>/dev/null |
		sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p'
}

# Prints the values of an option, and fails for one that takes none.
_tracectl_values() {
	case $1 in
	-s | --session) _tracectl_sessions ;;
	-e | --event | --events) _tracectl_events ;;
	--on | --latency) "$program" help --choices "${1#--}" && _tracectl_events ;;
	--color) echo auto always never ;;
	--folded) echo cpu off-cpu ;;
	--format) echo perfetto tracecompass ctf sqlite parquet ;;
	-?*)
		"$program" help --choices "${1#--}"
		"$program" "$verb" --help 2>/dev/null | grep -qE -- "^ +(-., )?$1(, [a-z-]+)?[= ][A-Z]"
		;;
	*) return 1 ;;
	esac
}

_tracectl_arguments() {
	case $verb in
	help) _tracectl_verbs ;;
	enable | disable | list | top) _tracectl_events ;;
	start | stop | rotate | destroy | snapshot | save | status) _tracectl_sessions ;;
	channel) ((${#words[@]} == 2)) && echo add ;;
	table) if ((${#words[@]} == 2)); then echo add show remove; else _tracectl_events; fi ;;
	trigger) ((${#words[@]} == 2)) && echo add list remove ;;
	record | profile) [[ $word ]] && compgen -c -- "$word" ;;
	esac
}

_tracectl() {
	local line=${COMP_LINE:0:COMP_POINT} program=$1 words verb word choices
	local previous choice replaced=$2

	# Bash splits words at ':' and '=', so split the line again.
	word=${line##*[[:space:]]}
	read -ra words <<<"${line%"$word"}"
	verb=${words[1]-} previous=${words[-1]}
	if [[ $word == --*=* ]]; then
		previous=${word%%=*}
	fi
	word=${word##*[=,\'\"!]}

	if [[ ! $verb ]]; then
		choices=$(_tracectl_verbs)
	elif [[ $previous == -- ]]; then
		choices=$(compgen -c -- "$word")
	elif [[ " ${words[*]} " == *" -- "* ]]; then
		choices=
	elif [[ $word == -* ]]; then
		choices=$(_tracectl_options)
	else
		choices=$(_tracectl_values "$previous" || _tracectl_arguments)
	fi

	COMPREPLY=()
	# Not compgen -W, which would run a $(...) in a file's name.
	read -rd '' -a words <<<"$choices"
	for choice in "${words[@]}"; do
		if [[ $choice == "$word"* ]]; then
			printf -v choice %q "x${choice#"$word"}"
			COMPREPLY+=("$replaced${choice#x}")
		fi
	done
}

complete -o default -F _tracectl tracectl
