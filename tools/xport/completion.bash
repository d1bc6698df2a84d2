# shellcheck shell=bash
# Bash completion for xport, which lists the candidates itself. With none, bash offers files.

_xport() {
    local words line=${COMP_LINE:0:COMP_POINT} word
    read -ra words <<<"$line"
    [[ $line != *' ' ]] || words+=('')
    word=${words[-1]}
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete "${words[@]:1}" 2>/dev/null)
    # Bash replaces only $2, which starts after the word's last ':' or '='.
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -o default -F _xport xport
