# Writes snell.1, and completion for bash (snell) and zsh (_snell), from what the command prints.
# Usage: cmake -DSNELL=COMMAND -DFOLDER=FOLDER -P command_help.cmake
cmake_minimum_required(VERSION 3.21)

function(ask answer)
  execute_process(COMMAND ${SNELL} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${answer} "${text}" PARENT_SCOPE)
endfunction()

# In the help, a flag's or a command's line is indented, and two spaces end its name. More deeply
# indented lines go on from the one before, and a short line before indented ones is a heading.
function(append_roff text)
  string(REPLACE "\\" "\\e" text "\n${text}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
  string(REGEX REPLACE "\n     +" " " text "${text}")
  string(REGEX REPLACE "(\n  --[-a-z]+ [A-Z][^ \n]*) ([a-z])" "\\1  \\2" text "${text}")
  string(REGEX REPLACE "\nUsage: ([^\n]+)" "\n.B \\1" text "${text}")
  string(REGEX REPLACE "\n([A-Z][^\n.]*[^\n.:]):?\n  " "\n.SS \"\\1\"\n  " text "${text}")
  string(REGEX REPLACE "\n  (([^ \n]+ )*[^ \n]+)  +" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&" text
    "${text}")
  string(REGEX REPLACE "\n  ([^\n]+)" "\n.PP\n\\\\fB\\1\\\\fR" text "${text}")
  string(REGEX REPLACE "\n\n+(\\.SS)" "\n\\1" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(STRIP "${text}" text)
  set(page "${page}${text}\n" PARENT_SCOPE)
endfunction()

ask(version --version)
ask(overview --help)
string(STRIP "${version}" version)
string(REGEX MATCHALL "\n  snell [a-z]+" commands "${overview}")
list(TRANSFORM commands REPLACE "\n  snell " "")
list(REMOVE_DUPLICATES commands)

set(page ".TH SNELL 1 \"\" \"${version}\"\n.nh\n.ad l\n")
string(APPEND page ".SH NAME\nsnell \\- ray tracer with exact ray queries\n.SH DESCRIPTION\n")
append_roff("${overview}")
set(bash_cases "")
set(zsh_cases "")
foreach(command ${commands})
  ask(help ${command} --help)
  string(TOUPPER ${command} title)
  string(APPEND page ".SH \"SNELL ${title}\"\n")
  append_roff("${help}")
  string(REGEX MATCHALL "(\n  |, )--[a-z][-a-z0-9]*" flags "${help}\n  --help")
  list(TRANSFORM flags REPLACE "[\n, ]" "")
  list(REMOVE_DUPLICATES flags)
  list(JOIN flags " " flags)
  string(APPEND bash_cases "    ${command}) flags='${flags}' ;;\n")
  string(APPEND zsh_cases "${command}) flags=(${flags}) ;;\n")
endforeach()
string(APPEND page
  ".SH \"EXIT STATUS\"\n0 when done, 1 after a bad file or a failure, and 2 after a wrong call.\n")
file(WRITE ${FOLDER}/snell.1 "${page}")

list(JOIN commands " " commands)
file(CONFIGURE OUTPUT ${FOLDER}/snell @ONLY CONTENT [=[
_snell() {
    local word=${COMP_WORDS[COMP_CWORD]} flags=
    case ${COMP_WORDS[1]} in
@bash_cases@    esac
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W '@commands@ --help --version' -- "$word")
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
    fi
}
complete -o default -F _snell snell
]=])
file(CONFIGURE OUTPUT ${FOLDER}/_snell @ONLY CONTENT [=[
#compdef snell
local -a flags
case $words[2] in
@zsh_cases@esac
if ((CURRENT == 2)); then
    compadd -- @commands@ --help --version
elif [[ $PREFIX == -* ]]; then
    compadd -a flags
else
    _files
fi
]=])
