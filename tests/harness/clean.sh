# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Cleans a guest: after a "test", of the "daemon", or of "all" that is ours.
shopt -s nullglob

destroy_sessions() {
	local status name users holders=(/sys/module/tracemark/holders/*)

	[[ -d /sys/module/tracemark ]] || return 0
	# A session would pin the module. Asking would start the daemon.
	read -r users </sys/module/tracemark/refcnt
	((users > ${#holders[@]})) || return 0
	# Sessions are the only objects that have a name and then a state.
	while status=$(tracectl status --json) || return; do
		[[ $status =~ \"name\":\ *\"([^\"]+)\",[[:space:]]*\"state\" ]] || break
		name=${BASH_REMATCH[1]}
		# Destroying a session whose output has failed reports that failure.
		tracectl destroy "$name" || [[ $name != "${failed-}" ]] || return
		failed=$name
	done
}

stop_daemon() {
	pkill -x tracectld || return 0
	pkill -CONT -x tracectld || true
	while pgrep -x tracectld >/dev/null; do
		sleep 0.05
	done
}

# Removes our modules, the newest first, but those that match the pattern.
remove_modules() {
	local name rest names=()

	while read -r name rest; do
		# shellcheck disable=SC2053 # It is a pattern.
		[[ $rest != *\(*O*\) || $name == $1 ]] || names+=("$name")
	done </proc/modules
	((${#names[@]})) || return 0
	# A module may stay busy for a moment after its last user has gone.
	for name in "${names[@]}"; do
		for _ in {1..100}; do
			rmmod "$name" 2>/dev/null && continue 2
			sleep 0.2
		done
		rmmod "$name"
	done
}

restore_cpus() {
	local file online

	for file in /sys/devices/system/cpu/cpu*/online; do
		read -r online <"$file"
		((online)) || echo 1 >"$file"
	done
}

case $1 in
test)
	destroy_sessions
	remove_modules 'tracemark*'
	# Many tests wait at a FIFO, under the same few names.
	for file in /tmp/*; do
		[[ ! -p $file ]] || rm "$file"
	done
	restore_cpus
	;;
daemon)
	stop_daemon
	;;
all)
	destroy_sessions
	stop_daemon
	remove_modules ''
	;;
esac
