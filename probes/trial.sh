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
	function) result="no function can be traced or profiled" ;;
	*) result="its events are left to the slower bridge" ;;
	esac
	echo "tracemark: $module is empty, and $result: $1"
	verdict "$module-y := absent.o"
}

[ -z "$lacks" ] || give_up "the kernel was built without $lacks"
"$@" 2>"$log" ||
	give_up "it does not compile for this kernel (see $log)"
cat "$log" >&2

# An object that has passed before is left alone.
if [ -e "$file" ] && [ -z "$(cat "$file")" ] &&
	[ -z "$(find "$dir/$module.o" -newer "$file")" ]; then
	exit 0
fi

# Modpost would stop the whole build for one of these.
if [ -s "$symvers" ]; then
	missing=$("$nm" -u "$dir/$module.o" | awk '
		FILENAME != "-" { if ($3 == "vmlinux" && NF == 4) known[$2]; next }
		!($2 in known) && $2 !~ /^(tm_|__this_module$)/ { printf " %s", $2 }
	' "$symvers" -)
	[ -z "$missing" ] || give_up "the kernel does not export$missing"
fi
verdict ""
