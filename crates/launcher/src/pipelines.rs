//! Makes a script fail when any command of a pipeline does.
//!
//! `pipefail` would also fail `yes | head`, whose first command is merely told that its reader has gone. So bash
//! looks at each pipeline's exit codes afterwards, and lets that of SIGPIPE (141) pass.

use std::path::Path;

pub(crate) const BASH: &str = "/bin/bash";

const CHECK: &str = concat!(
    r#"for _code in "${PIPESTATUS[@]:0:${#PIPESTATUS[@]}-1}"; do case $_code in 0|141) ;; *) "#,
    r#"trap - DEBUG RETURN EXIT; echo "a command in a pipeline exited with code $_code; "#,
    r#"if it may, write { command || true; } in its place" >&2; exit $_code;; esac; done"#,
);
/// Sets the EXIT trap in each subshell, since a subshell does not inherit it.
const CHECK_SUBSHELL: &str = r#"[[ $BASHPID = ${_shell:-$$} ]] || { _shell=$BASHPID; trap "$_check" EXIT; }"#;

pub fn with_checked_pipelines(script: &str) -> String {
    // A script with no pipe is left alone, so that bash can still `exec` a single command.
    if !script.contains('|') || !Path::new(BASH).exists() {
        return script.to_owned();
    }
    let traps = format!(r#"set -T; _check='{CHECK}'; trap "$_check" RETURN; trap "$_check"'; {CHECK_SUBSHELL}' DEBUG"#);
    // The check runs before each command, so one must follow the last pipeline.
    format!("{traps}; {script}\n\nexit")
}
