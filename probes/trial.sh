#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Builds one probe module's object, and tells Kbuild if it is of no use.
#
# usage: trial.sh SYSTEM OBJECT_DIR MODULE_SYMVERS NM MISSING_OPTIONS BUILD_COMMAND...
set -eu

system=$1
module=tracemark-probe-$1
dir=$2
symvers=$3
nm=$4
lacks=$5
log=$dir/.$system.log
file=$dir/.$system.verdict
bridged=$dir/.$system.bridged
shift 5

# Make starts over if this file changes. It must after a trial that compiled
# anything, or it would go by the old command lines and compile that again.
verdict() {
	echo "$1" >"$file"
	exit 0
}

give_up() {
	case $system in
	syscalls) result="no system call can be recorded" ;;
	bridge) result="no event can be recorded that lacks a working probe" ;;
	kprobe) result="no kprobe can be recorded" ;;
	uprobe) result="no probe in a program can be recorded" ;;
	function) result="no function can be traced or profiled" ;;
	*) result="its events are left to the slower bridge" ;;
	esac
	echo "tracemark: $module is empty, and $result: $1"
	verdict "$module-y := absent.o"
}

# Leaves the classes of events on stdin to the bridge. Fails if none is new.
bridge() {
	touch "$bridged"
	classes=$(sort -u | grep -vxFf "$bridged") || return
	echo "$classes" >>"$bridged"
	for class in $classes; do
		echo "tracemark: events like $system:$class are left to the slower bridge: $1"
	done
	rm -f "$dir/$module.o"
}

classes_with_errors() {
	awk -F"'" '
		/: In function / { class = sub(/^tm_write_/, "", $2) ? $2 : "" }
		/: At top level:/ { class = "" }
		/ error: / && class { print class }
	' "$log"
}

classes_that_use() {
	"${OBJDUMP:-objdump}" -dr "$dir/$module.o" | awk -v symbols="$1 " '
		/>:$/ { class = sub(/^<tm_(probe|emit)_/, "", $2) ? $2 : ""; sub(/[.>].*/, "", class) }
		$2 ~ /^R_/ && class { sub(/[-+].*/, "", $3); if (index(symbols, " " $3 " ")) print class }
	'
}

# Modpost would stop the whole build for one of these.
unexported() {
	[ ! -s "$symvers" ] || "$nm" -u "$dir/$module.o" | awk '
		FILENAME != "-" { if ($3 == "vmlinux" && NF == 4) known[$2]; next }
		!($2 in known) && $2 !~ /^(tm_|__this_module$)/ { printf " %s", $2 }
	' "$symvers" -
}

# An object that has passed before is left alone.
has_passed() {
	[ -e "$file" ] && [ -z "$(cat "$file")" ] &&
		[ -z "$(find "$dir/$module.o" -newer "$file")" ]
}

[ -z "$lacks" ] || give_up "the kernel was built without $lacks"
if [ -e "$bridged" ] && [ -n "$(find -L "$(dirname "$0")/generated" \
	\( -name "$system.c" -o -name '*.h' \) -newer "$bridged")" ]; then
	rm "$bridged"
fi

exec 3>&1
while :; do
	if LC_ALL=C "$@" >&3 2>"$log"; then
		cat "$log" >&2
		! has_passed || exit 0
		missing=$(unexported)
		[ -n "$missing" ] || verdict ""
		why="the kernel does not export$missing"
		classes_that_use "$missing" | bridge "$why" || give_up "$why"
	else
		classes_with_errors | bridge "they do not compile outside the kernel" ||
			give_up "it does not compile for this kernel (see $log)"
	fi
	exec 3>/dev/null
done
