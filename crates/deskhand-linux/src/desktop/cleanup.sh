# Ends a private desktop. $1 is its mark, and standard input lists its files, one a line.
# That input closes when deskhand exits or is killed.
trap '' HUP INT QUIT TERM
mark=$1
started=$(date +%s.%N)
set --
while IFS= read -r path; do set -- "$@" "$path"; done

# Sets $living to the marked processes that have not ended.
find_living() {
    living=
    for file in $(grep -ls -e "DESKHAND_DESKTOP=$mark" -e "^Max file locks  *$mark " \
        /proc/[0-9]*/environ /proc/[0-9]*/limits); do
        pid=${file#/proc/}
        pid=${pid%/*}
        case "$living " in *" $pid "*) continue ;; esac
        read -r stat <"/proc/$pid/stat" || continue
        case ${stat##*) } in Z*) [ "$(ls "/proc/$pid/task")" = "$pid" ] && continue ;; esac
        living="$living $pid"
    done
    [ -n "$living" ]
}

# Send each process TERM once, and CONT in case it is stopped. Send KILL after about two seconds.
asked=
round=0
while [ $round -lt 100 ] && find_living; do
    for pid in $living; do
        case "$asked " in *" $pid "*) ;; *) kill -TERM "$pid" && kill -CONT "$pid" ;; esac
        [ $round -ge 20 ] && kill -KILL "$pid"
    done
    asked=$living
    round=$((round + 1))
    if [ $round -le 5 ]; then sleep 0.02; else sleep 0.1; fi
done

# Wait for the scripts of nested desktops, which have yet to move their files out of this one.
round=0
while [ $round -lt 600 ] && grep -qs "DESKHAND_KEEPER_IN=$mark" /proc/[0-9]*/environ; do
    round=$((round + 1))
    sleep 0.1
done

# Moves $1 into the folder $2, and replaces nothing: folders merge, and a name that is taken gets a number.
keep() (
    name=${1##*/}
    if [ ! -L "$1" ] && [ -d "$1" ] && [ -d "$2/$name" ]; then
        for inner in "$1"/* "$1"/.[!.]* "$1"/..?*; do
            [ -e "$inner" ] || [ -L "$inner" ] || continue
            keep "$inner" "$2/$name" || exit
        done
        exit 0
    fi
    stem=${name%.*}
    ending=${name#"$stem"}
    number=1
    while [ -e "$1" ] || [ -L "$1" ]; do
        [ -e "$2/$name" ] || [ -L "$2/$name" ] || mv -nT "$1" "$2/$name" || exit
        number=$((number + 1))
        name="$stem ($number)$ending"
    done
)

# An editor that saves by renaming replaces the link to the user's file $2 with the file $1. Does the same to $2, unless
# that has changed meanwhile. If the link was renamed as a backup, the old file gets that name.
save_over() (
    [ -f "$1" ] && [ -n "$(find -H "$2" -maxdepth 0 -type f ! -newerct "@$started")" ] || exit
    draft=$OUTER_HOME/.deskhand-$mark
    cp -p "$1" "$draft" || { rm -f "$draft"; exit 1; }
    for link in "$FRESH_HOME"/*; do
        [ "$(readlink "$link")" != "$2" ] || cp -pn "$2" "$OUTER_HOME/${link##*/}"
    done
    mv -fT "$draft" "$2"
)

# Skip settings (dot files), links to the user's own files, and folders without files.
spared=
for saved in "$FRESH_HOME"/*; do
    [ -n "$(find "$saved" -xdev -type f | head -n 1)" ] || continue
    save_over "$saved" "$OUTER_HOME/${saved##*/}" || keep "$saved" "$OUTER_HOME" || spared="$FRESH_HOME/*"
done

# A program may have mounted something of the user's in there, which must not be entered.
for path; do
    find "$path" -xdev -type d ! -perm -700 -exec chmod u+rwx {} ';'
    find "$path" -xdev -depth ! -path "$spared" -delete
done
