# shellcheck shell=bash
# Completion for smpirun. The flags and options come from smpirun itself.

_smpirun_flags() {
    "$1" --help | sed -nE 's/^  (-[^-]([^ ]| [^ ])*).*/\1/p' | grep -oE -- '-[-A-Za-z]+'
}

_smpirun() {
    local typed=${COMP_LINE:0:COMP_POINT} choices
    typed=${typed##* }
    case $typed in
    --cfg=*:*) return ;;
    --cfg=*)
        choices=$("$1" --help-cfg | sed -nE 's/^\| .([a-z]+\/[-_A-Za-z]+).*/\1:/p')
        typed=${typed#--cfg=}
        ;;
    --compute=*)
        choices='measured counted none'
        typed=${typed#*=}
        ;;
    --*=*) return ;;
    --*) choices="--cfg= $(_smpirun_flags "$1" | sed 's/^/-/')" ;;
    -*) choices="--cfg= $(_smpirun_flags "$1")" ;;
    *) return ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
    [[ ${COMPREPLY[0]-} != *[=:] ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _smpirun smpirun
