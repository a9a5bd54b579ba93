# Bash completion for laggard. The words come from --help, so they are never out of date.
# shellcheck shell=bash

_laggard() {
  local laggard=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
  local choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$laggard" --help | awk '/^  [a-z]/ { print $1 }')" --help --version"
  elif [[ $word == -* ]]; then
    choices=$("$laggard" "$command" --help | grep -oE -- '^ +(-h, *)?--[a-z-]+' | sed 's/.*--/--/')
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --format ]]; then
    choices=$("$laggard" "$command" --help | sed -n 's/.*--format.*One of \(.*\) (.*/\1/p' | tr -d ,)
  elif [[ $command == run && $word ]]; then
    choices=$(compgen -c -- "$word")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _laggard laggard
