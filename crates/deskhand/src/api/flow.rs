use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use deskhand_backend::Cancel;
use deskhand_base::ErrorType;
use deskhand_client::Connection;
use deskhand_engine::Home;
use deskhand_flow::suite::files;
use deskhand_flow::{Inputs, Purpose, ReportFolder, RunOptions};
use deskhand_protocol::{RouteChoice, Target};

use super::{Error, Result};

/// A JSON flow, for [`Desktop::run`](super::Desktop::run). It is checked whole before its first step.
#[derive(Clone, Debug)]
pub struct Flow {
    name: String,
    file: Option<PathBuf>,
    bytes: Vec<u8>,
    variables: BTreeMap<String, String>,
    reports: Option<PathBuf>,
}

impl Flow {
    /// Reads one from a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            name,
            file: std::path::absolute(&path).ok(),
            ..Self::from_json(files::read(path.as_ref()).map_err(Error::new)?)
        })
    }

    /// Takes one as text.
    pub fn from_json(json: impl Into<Vec<u8>>) -> Self {
        Self {
            name: "flow".to_owned(),
            file: None,
            bytes: json.into(),
            variables: BTreeMap::new(),
            reports: None,
        }
    }

    /// Gives `{{name}}` its value, in the place of any that it had.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Puts each run's folder here, instead of in deskhand's state folder.
    #[must_use]
    pub fn with_report_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { reports: Some(folder.into()), ..self }
    }

    pub(super) fn run(
        &self,
        Connection { engine, caller, .. }: &Connection,
    ) -> deskhand_base::Result<Report> {
        let inputs = Inputs {
            file: self.file.as_deref(),
            ..Inputs::new(&self.name, &self.variables, caller, Purpose::Run)
        };
        let reading = deskhand_flow::read(&self.bytes, &inputs);
        let tests = reading.value.ok_or_else(|| {
            let errors = reading.faults.iter().filter(|fault| fault.is_error());
            let lines: Vec<_> = errors.map(|fault| format!("{}:{fault}", self.name)).collect();
            ErrorType::InvalidParameter.because(lines.join("\n"))
        })?;
        let reports =
            self.reports.as_ref().map_or_else(|| Home::of(caller).reports(), |folder| caller.resolve(folder));
        let options = RunOptions {
            caller,
            cancel: &Cancel::default(),
            target: Target::default(),
            timeout_ms: None,
            route: RouteChoice::Input,
            dry_run: false,
            updated_baselines: None,
        };
        let (decisive, _) = deskhand_flow::run_each(&tests, |flow| {
            let folder = ReportFolder::create(&reports, flow)?;
            let report = deskhand_flow::run(flow, engine, &options, &folder, &mut |_| {});
            folder.save(&report).map(|()| report)
        })?;
        Ok(Report(decisive))
    }
}

/// How a flow went. `{}` prints its summary. Of a flow with `data`, it is the first row that failed, if any did.
#[derive(Clone, Debug)]
pub struct Report(deskhand_flow::Report);

impl Report {
    /// With warnings or without. A flow with `skip` has passed.
    pub fn passed(&self) -> bool {
        self.0.exit_status() == 0
    }

    /// The number of the first step that failed.
    pub fn failed_step(&self) -> Option<u32> {
        self.0.failed_step
    }

    /// Of the error that decided the result.
    pub fn error_kind(&self) -> Option<ErrorType> {
        self.0.error_type
    }

    /// Its `report.json`, which has every detail. `report.html` lies beside it.
    pub fn path(&self) -> &Path {
        &self.0.report_path
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.summary)
    }
}
