//! Programs in WPF and Windows Forms, on Microsoft's own runtimes from conda-forge. No NuGet or MSBuild takes part.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::json;

use crate::{conda, shell, wine};

pub const CURRENT: &str = "10.0.0";
/// The nearest to .NET Framework that runs under Wine.
const OLDEST: &str = "3.1.32";
const SDK: &str = "10.0";
const FRAMEWORKS: [&str; 2] = ["Microsoft.NETCore.App", "Microsoft.WindowsDesktop.App"];
/// How the names of a runtime's managed libraries begin.
const MANAGED: [&str; 8] = [
    "System",
    "Microsoft",
    "Presentation",
    "UIAutomation",
    "Windows",
    "Accessibility",
    "netstandard",
    "mscorlib",
];

/// The tests' applications: `wpf-fixture.exe` and `forms-fixture.exe`, in a folder for each runtime's version.
/// `binaries` is the folder that has `dotnet-host.exe`.
pub fn fixtures(binaries: &Path) -> Result<PathBuf> {
    let (sources, folder) = (
        shell::root().join("crates/deskhand/tests/fixtures/dotnet"),
        shell::target_dir().join("dotnet/fixtures"),
    );
    for version in [CURRENT, OLDEST] {
        build(&sources, version, binaries, &folder.join(version), "fixture")?;
    }
    Ok(folder)
}

/// Makes `wpf-KIND.exe` and `forms-KIND.exe` in `folder`. Both run the one program, which goes by its name.
pub fn build(sources: &Path, version: &str, binaries: &Path, folder: &Path, kind: &str) -> Result<()> {
    let options = [&format!("dotnet-runtime={version}"), "--platform", "win-64"];
    let runtime = conda::fetch("dotnet-windows", "dotnet-desktop", version, &options)
        .context("the tests need micromamba to fetch .NET")?
        .join("dotnet");
    fs::create_dir_all(folder)?;
    let (sources, program) = (files_in(sources)?, folder.join("program.dll"));
    let changed = |path: &PathBuf| fs::metadata(path).and_then(|file| file.modified()).ok();
    if sources.iter().map(changed).max() > Some(changed(&program)) {
        shell::step(&format!("compile {}", program.display()), || {
            compile(&sources, &runtime, version, &program)
        })?;
    }
    let settings = json!({"runtimeOptions": {"framework": {"name": FRAMEWORKS[1], "version": version}}});
    fs::write(folder.join("program.runtimeconfig.json"), settings.to_string())?;
    fs::write(folder.join("runtime.txt"), wine::windows_path(&runtime))?;
    for framework in ["wpf", "forms"] {
        fs::copy(binaries.join("dotnet-host.exe"), folder.join(format!("{framework}-{kind}.exe")))?;
    }
    Ok(())
}

/// The compiler's warnings and the SDK's analyzers are the linter.
fn compile(sources: &[PathBuf], runtime: &Path, version: &str, program: &Path) -> Result<()> {
    let tools = conda::fetch("dotnet-sdk", "dotnet-sdk", SDK, &[])?;
    let tools = tools.join(if cfg!(windows) { "dotnet" } else { "lib/dotnet" });
    let sdk = files_in(&tools.join("sdk"))?.pop().context("the package has no SDK")?;
    // Where both frameworks have a name, the first has only a stub.
    let mut libraries = BTreeMap::new();
    for framework in FRAMEWORKS {
        for file in files_in(&runtime.join("shared").join(framework).join(version))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let is_native = name.ends_with("_cor3.dll") || name.contains(".Native.");
            if name.ends_with(".dll") && !is_native && MANAGED.iter().any(|start| name.starts_with(start)) {
                libraries.insert(name, format!("-reference:\"{}\"\n", file.display()));
            }
        }
    }
    let references = program.with_extension("rsp");
    fs::write(&references, libraries.into_values().collect::<String>())?;
    let mut csc = Command::new(tools.join(format!("dotnet{}", env::consts::EXE_SUFFIX)));
    csc.arg(sdk.join("Roslyn/bincore/csc.dll")).env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    csc.args(["-nologo", "-nostdlib", "-target:winexe", "-nullable:enable", "-warn:9999", "-warnaserror"]);
    for analyzer in ["NetAnalyzers", "CSharp.NetAnalyzers"].into_iter().filter(|_| version == CURRENT) {
        let file =
            sdk.join(format!("Sdks/Microsoft.NET.Sdk/analyzers/Microsoft.CodeAnalysis.{analyzer}.dll"));
        csc.arg(format!("-analyzer:{}", file.display()));
    }
    // CA1416 is about calls that work only on Windows, and CS1702 about a runtime's patched libraries.
    csc.arg("-nowarn:CA1416,CS1702")
        .arg(format!("@{}", references.display()))
        .arg(format!("-out:{}", program.display()));
    shell::read(csc.args(sources)).map(drop)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    entries.map(|entry| Ok(entry?.path())).collect()
}
