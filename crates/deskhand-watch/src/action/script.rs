//! PowerShell and C# scripts. PowerShell runs both: it has a C# compiler.
//!
//! The command line is constant. The script and its variables go to standard input, one per line, in Base64 so that no
//! code page or JSON reader changes them.

use std::convert::identity;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use deskhand_base::text::decode;
use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use deskhand_os::files::read_capped;

use super::Runner;
use crate::config::{Code, Language, Script};

/// The host script must have no double quotes, because Windows PowerShell strips them from its command line.
const HOST: &str = include_str!("host.ps1");
const DEFAULT_USINGS: [&str; 5] =
    ["System", "System.Collections.Generic", "System.IO", "System.Linq", "System.Text"];

pub fn run(script: &Script, variables: &[(&str, &str)], limit: Duration, runner: &Runner<'_>) -> Result<()> {
    let (kind, code) = match (&script.code, script.language) {
        (Code::Inline(code), Language::PowerShell) => ("inline", code.clone()),
        (Code::Inline(code), Language::CSharp) => ("csharp", csharp_class(code, variables)),
        (Code::File(path), language) => {
            let path = runner.folder.join(path);
            let bytes = File::open(&path).and_then(read_capped).map_err(|error| {
                ErrorType::InvalidParameter
                    .because(format!("Cannot read the script {}: {error}.", path.display()))
                    .with_hint("A relative path starts at the config's folder.")
            })?;
            match language {
                Language::PowerShell => ("file", path.to_string_lossy().into_owned()),
                Language::CSharp => {
                    ("csharp", csharp_class(&decode(&bytes).unwrap_or_else(identity), variables))
                }
            }
        }
    };
    let given = [("Kind", kind), ("Code", &code)].into_iter().chain(variables.iter().copied());
    let input: String =
        given.map(|(name, value)| format!("{name} {}\n", BASE64_STANDARD.encode(value))).collect();

    let mut command = runner.command(&powershell(runner.caller)?, runner.folder);
    command.envs([
        ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
        ("POWERSHELL_UPDATECHECK", "Off"),
        ("NO_COLOR", "1"),
    ]);
    command.args(["-NoLogo", "-NoProfile", "-NonInteractive", "-InputFormat", "None"]);
    if cfg!(windows) {
        // By default Windows runs no script file at all. A group policy still overrides this.
        command.args(["-ExecutionPolicy", "RemoteSigned"]);
    }
    command.args(["-Command", HOST]);
    runner.run("The script", command, input.into_bytes(), limit)
}

fn powershell(caller: &Caller) -> Result<PathBuf> {
    let names: &[&str] = if cfg!(windows) { &["pwsh", "powershell"] } else { &["pwsh"] };
    // A Store application's alias is a link that can be executed but not followed.
    let exists = |path: &Path| path.is_file() || (cfg!(windows) && path.symlink_metadata().is_ok());
    names.iter().flat_map(|name| caller.search_path(name)).find(|path| exists(path)).ok_or_else(|| {
        ErrorType::InvalidParameter
            .because("Scripts need PowerShell, and there is no `pwsh` on the PATH.")
            .with_hint("Install PowerShell 7, or use a plugin.")
    })
}

/// The script is the body of a method, after the `using` lines that it starts with. This is C# 5, for the compiler
/// of Windows PowerShell. Only the variables' names are written into it.
fn csharp_class(code: &str, variables: &[(&str, &str)]) -> String {
    let is_directive = |line: &str| line.starts_with("using ") && line.ends_with(';') && !line.contains('(');
    let is_head =
        |line: &&str| line.trim().is_empty() || line.trim().starts_with("//") || is_directive(line.trim());
    let head: Vec<_> = code.lines().take_while(is_head).collect();
    let body: Vec<_> = code.lines().skip(head.len()).collect();
    let usings: String = DEFAULT_USINGS.iter().map(|name| format!("using {name};\n")).collect();
    let local = |(index, (name, _)): (usize, &(&str, &str))| format!("string {name} = given[{index}];\n");
    let locals: String = variables.iter().enumerate().map(local).collect();
    format!(
        "{usings}{}\npublic static class DeskhandScript {{
public static int Start(string[] given) {{ return false.Equals(Run(given)) ? 1 : 0; }}
static object Run(string[] given) {{\n{locals}#line {}\n{}\n;return null;\n}}}}",
        head.join("\n"),
        head.len() + 1,
        body.join("\n"),
    )
}
