<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="2" errors="2">
  <testsuite name="unearned audit" tests="7" failures="2" errors="2" skipped="1">
    <testcase name="earned" classname="unearned audit" />
    <testcase name="accepted" classname="unearned audit">
      <system-out>At unearned.toml:5
A finding was accepted. empty_graph is accepted: Known. empty_json_object is accepted: The same.
None is needed while the written reason holds.
To reproduce it:
CASES=$(mktemp -d); unearned export "$CASES" --family graph
sh {root}/tests/graph_gate.sh "$CASES"/graph/empty/empty_graph/files/case.json</system-out>
    </testcase>
    <testcase name="undecided" classname="unearned audit">
      <skipped message="Something is still open. The check passed these advisory cases: zero_bytes, cut_short, binary_noise, html_error_page. Only you know whether it may. If it must not, use --must-reject CASE, or `must_reject` in an audit. If it may, `accept` the case in an audit.">At unearned.toml:10
Something is still open. The check passed these advisory cases: zero_bytes, cut_short, binary_noise, html_error_page. Only you know whether it may. If it must not, use --must-reject CASE, or `must_reject` in an audit. If it may, `accept` the case in an audit.
Settle each open question. Until then the check is not earned.</skipped>
    </testcase>
    <testcase name="cut short" classname="unearned audit">
      <error message="Something is still open. These have no result: all_gone, file_unparsable:javascript, file_renamed:javascript. Raise --max-runs (`max_runs` in an audit), unless a note gives another cause.">At unearned.toml:15
Something is still open. These have no result: all_gone, file_unparsable:javascript, file_renamed:javascript. Raise --max-runs (`max_runs` in an audit), unless a note gives another cause.
Settle each open question. Until then the check is not earned.</error>
    </testcase>
    <testcase name="unearned" classname="unearned audit">
      <failure message="It passes when it finds no files to check. It passed a lint error in src/app.js when the folder src is renamed [folder_renamed:src, all_gone].">At unearned.toml:19
It passes when it finds no files to check. It passed a lint error in src/app.js when the folder src is renamed [folder_renamed:src, all_gone].
Count the files or tests that were checked, and fail if there are none.
To reproduce it:
unearned replay 'if grep -r debugger src; then exit 1; fi' \
  --edit 'printf "%s\n" "" "function planted0() {" "  debugger;" "}" "" "function planted0Again() {" "  var left = eval(\"1\");" "  return planted0Missing;" "}" &gt;&gt; src/app.js' \
  --edit 'mv src src_moved'</failure>
    </testcase>
    <testcase name="cannot fail" classname="unearned audit">
      <failure message="The check cannot fail. The file says that it has `continue-on-error`, so it was not run.">At unearned.toml:23
The check cannot fail. The file says that it has `continue-on-error`, so it was not run.
Remove that setting from CI, and `continue_on_error` from the check.</failure>
    </testcase>
    <testcase name="no score" classname="unearned audit">
      <error message="Nothing could be measured. On the valid graph input valid_graph, the check rejected it (exit 1).">At unearned.toml:27
Nothing could be measured. On the valid graph input valid_graph, the check rejected it (exit 1).
It fits no built-in family. For another format, use --good and --bad.
To reproduce it:
CASES=$(mktemp -d); unearned export "$CASES" --family graph
false "$CASES"/graph/positive_control/valid_graph/files/case.json</error>
    </testcase>
  </testsuite>
</testsuites>
