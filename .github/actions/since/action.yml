name: unearned since
description: Fails if CI catches less after a change than before it. Use it after actions/checkout.

inputs:
  base:
    description: What to compare with, such as origin/release or a tag. By default the event's base.
    default: ""
  only:
    description: The checks or jobs to run, one name or glob a line. By default all.
    default: ""
  online:
    description: Whether the jobs' set-up may reach the web, to install. Either true or false.
    default: "true"
  budget:
    description: The seconds after which it stops, and reports what it has learnt.
    default: "1800"
  token:
    description: Fetches the history that a shallow clone lacks. The audited steps never get it.
    default: ${{ github.token }}

outputs:
  sarif:
    description: The path of the SARIF report, also after a finding. Empty if none was written.
    value: ${{ steps.audit.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Refuse an event that has secrets
      shell: bash
      run: |
        case $GITHUB_EVENT_NAME in pull_request_target | workflow_run)
          echo "::error::unearned runs the change's own code, and $GITHUB_EVENT_NAME would give" \
            "that code your secrets. Use pull_request."
          exit 2
        esac

    - name: Fetch the history
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        TOKEN: ${{ inputs.token }}
        GIT_TERMINAL_PROMPT: "0"
      run: |
        if ! shallow=$(git rev-parse --is-shallow-repository); then
          echo "::error::unearned found no repository in the workspace. Run actions/checkout first."
          exit 2
        fi
        [ "$shallow" = true ] || exit 0

        wanted=(--tags '+refs/heads/*:refs/remotes/origin/*') # a base of the user's may be anywhere
        if [ -z "$BASE" ] && [ -n "$DEFAULT_BRANCH" ]; then
          wanted=(--no-tags)
          for branch in "$DEFAULT_BRANCH" ${GITHUB_BASE_REF:+"$GITHUB_BASE_REF"}; do
            wanted+=("+refs/heads/$branch:refs/remotes/origin/$branch")
          done
        fi

        login=()
        if [ -n "$TOKEN" ]; then
          HEADER="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)"
          export HEADER
          # The empty value drops a header that the checkout kept, since GitHub refuses two.
          key=http.$GITHUB_SERVER_URL/.extraheader
          login=(-c "$key=" --config-env "$key=HEADER")
        fi

        # No fixed depth is sure to reach the merge base, and each commit up to it is read.
        if ! git "${login[@]}" fetch -q --unshallow --no-recurse-submodules origin "${wanted[@]}"; then
          echo "::error::unearned could not fetch the history. Give the job 'contents: read'," \
            "or check out with 'fetch-depth: 0'."
          exit 2
        fi

    - name: Allow the sandbox
      shell: bash
      run: |
        setting=kernel.apparmor_restrict_unprivileged_userns
        [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ] || exit 0
        # Only a warning: root, or an AppArmor profile, may have a sandbox all the same.
        sudo -n sysctl -w "$setting=0" ||
          echo "::warning::This runner restricts the user namespaces that unearned's sandbox needs," \
            "and sudo is missing or refused. Run 'sysctl -w $setting=0' on it as root."

    - name: Compare with the base
      id: audit
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        ONLY: ${{ inputs.only }}
        ONLINE: ${{ inputs.online }}
        BUDGET: ${{ inputs.budget }}
      run: |
        sarif=$(mktemp -d "$RUNNER_TEMP/unearned.XXXXXX")/since.sarif
        options=("--since${BASE:+=$BASE}" "--sarif=$sarif" ${BUDGET:+"--budget=$BUDGET"})
        while read -r name; do
          [ -z "$name" ] || options+=("--only=$name")
        done <<<"$ONLY"
        case $ONLINE in
          true) options+=(--online) ;;
          false) ;;
          *) echo "::error::The input 'online' must be true or false." && exit 2 ;;
        esac
        unset BASE ONLY ONLINE BUDGET # an audited step may read such a name

        status=0
        python3 -I -B "$GITHUB_ACTION_PATH/launch.py" audit "${options[@]}" || status=$?
        [ ! -s "$sarif" ] || echo "sarif=$sarif" >>"$GITHUB_OUTPUT"
        exit "$status"
