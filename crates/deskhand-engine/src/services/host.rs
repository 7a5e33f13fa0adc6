//! What a flow does outside any window: it runs a program to its end, and reads files.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use deskhand_base::text::{decode, quote};
use deskhand_base::{Error, ErrorType, Result, limits};
use deskhand_os::files::read_capped;
use deskhand_os::{Caller, ProcessGroup};
use deskhand_protocol::{Effect, Outcome, Output, Request, Route, Target, results, verbs};

use crate::guard::audit;
use crate::guard::secrets::{named, placeholders};
use crate::pipeline::{Abort, Attempt, Engine, Job, Session};

const POLL: Duration = Duration::from_millis(5);

impl Engine {
    /// Runs the program of `request`, which is a `Launch`, with `input` as its standard input. Also gives what it
    /// printed, in which only the secrets that are withheld from a model are masked.
    pub fn run_program(
        &self,
        request: &Request,
        input: &str,
        session: &mut Session,
    ) -> (Outcome, Option<results::Finished>) {
        let mut kept = None;
        let outcome = self.run_job(request, session, |job| {
            let deskhand_protocol::Command::Launch(verb) = &request.command else {
                return Err(Error::bug("Only a program can be run."));
            };
            let finished = run_to_end(job, verb, input).map(|finished| {
                // It may have printed its variables, with secrets that this session has not used.
                let named = named::withheld(&job.config, &job.session.borrow().caller);
                if !job.is_for_model()
                    && [&finished.stdout, &finished.stderr].iter().any(|text| named.mask(text) != **text)
                {
                    job.session.borrow_mut().secrets.add_all(&named);
                }
                job.report(|outcome| outcome.output = Some(Output::Finished(finished.clone())));
                let withheld = &job.session.borrow().withheld;
                kept = Some(results::Finished { stdout: withheld.mask(&finished.stdout), ..finished });
            });
            finished.or_else(Abort::into_result)
        });
        (outcome, kept)
    }

    /// A file's text, or `None` if there is no such file. With `needs_text` false, anything that exists gives an empty
    /// text. A model under an allowlist reads only within `own_folder`.
    pub fn read_file(
        &self,
        path: &Path,
        needs_text: bool,
        own_folder: &Path,
        session: &mut Session,
    ) -> Result<Option<String>> {
        let request = Request::new(verbs::Assert::default(), Target::default());
        self.run_service(&request, session, |job| {
            let path = job.session.borrow().caller.resolve(path);
            if job.confines_model() && !is_within(&path, own_folder) {
                let message = "Under an allowlist, a model may check only the files in {{runDir}}.";
                return Err(job
                    .refuse(audit::ALLOWLIST, message, "Let the application save its file there.")
                    .into());
            }
            let text = match fs::metadata(&path) {
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
                {
                    return Ok(None);
                }
                Ok(_) if !needs_text => Ok(String::new()),
                // A pipe or a device could block for ever.
                Ok(found) if !found.is_file() => Err(io::Error::other("it is not a file")),
                found => found.and_then(|_| text_of(File::open(&path)?)),
            };
            let unreadable =
                |error| ErrorType::NotApplied.because(format!("Cannot read {}: {error}.", path.display()));
            Ok(Some(job.session.borrow().withheld.mask(&text.map_err(unreadable)?)))
        })
    }
}

/// Judged by the nearest ancestor that exists, with its links followed.
fn is_within(path: &Path, folder: &Path) -> bool {
    let has_parent_step = path.components().any(|part| part == std::path::Component::ParentDir);
    let real = path
        .ancestors()
        .find(|above| above.symlink_metadata().is_ok())
        .and_then(|above| above.canonicalize().ok());
    !has_parent_step
        && real.zip(folder.canonicalize().ok()).is_some_and(|(real, folder)| real.starts_with(folder))
}

fn text_of(source: impl Read) -> io::Result<String> {
    let bytes = read_capped(source)?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MB", limits::FILE_BYTES >> 20)));
    }
    Ok(decode(&bytes).unwrap_or_else(|lossy| lossy).into_owned())
}

fn run_to_end(job: &Job<'_>, verb: &verbs::Launch, input: &str) -> Attempt<results::Finished> {
    job.check_secrets_are_typed()?;
    if job.is_for_model() && placeholders(input).any(|found| found.is_secret) {
        let hint = "Use it in the text of a `fill` or `type` step, and nowhere else.";
        return Err(job.refuse(audit::SECRET, "A model may not give a secret to a program.", hint).into());
    }
    let caller = named::caller_of_programs(&job.config, &job.session.borrow().caller);
    let program = locate(&verb.program, &caller)?;
    job.check_program(&program)?;
    let caller = job.surroundings_for(verb, caller)?;
    job.check_before_effect(None)?;

    let failed = |error: io::Error| {
        ErrorType::InvalidParameter
            .because(format!("The program {} cannot be run: {error}.", quote(&verb.program)))
            .with_hint("Check that this user may run it. No shell is involved.")
    };
    // Files, because a child that the program leaves running would keep a pipe open.
    let [mut stdout, mut stderr] =
        [tempfile::tempfile().map_err(failed)?, tempfile::tempfile().map_err(failed)?];
    let mut command = Command::new(&program);
    command.args(&verb.args).env_clear().envs(&caller.variables).current_dir(caller.resolve(Path::new(".")));
    command
        .stdin(Stdio::piped())
        .stdout(stdout.try_clone().map_err(failed)?)
        .stderr(stderr.try_clone().map_err(failed)?);
    let (mut child, group) = ProcessGroup::spawn(&mut command).map_err(failed)?;
    job.note_route(Route::System);
    let (stdin, input) = (child.stdin.take(), input.to_owned());
    let ended = deskhand_os::spawn("input", move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())))
        .and_then(|_| await_end(job, &mut child, [&stdout, &stderr]));
    if ended.is_err() {
        group.end();
        let _ = child.kill().and_then(|()| child.wait());
    }
    group.release();
    let status = ended?.code();
    job.report(|outcome| outcome.effect = Some(Effect::Confirmed));
    let [stdout, stderr] = [&mut stdout, &mut stderr].map(|file| file.rewind().and_then(|()| text_of(file)));
    Ok(results::Finished { status, stdout: stdout.map_err(failed)?, stderr: stderr.map_err(failed)? })
}

fn await_end(job: &Job<'_>, child: &mut Child, outputs: [&File; 2]) -> Result<ExitStatus> {
    loop {
        if let Some(status) =
            child.try_wait().map_err(|error| Error::bug(format!("Cannot wait for the program: {error}.")))?
        {
            return Ok(status);
        }
        if job.progress.is_overdue() {
            return Err(ErrorType::Timeout
                .because(format!(
                    "The program had not ended after {} ms, and was ended.",
                    job.request.timeout_ms
                ))
                .with_hint("Give a longer \"timeoutMs\". Start a program that stays open with `launch`."));
        }
        if outputs.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > limits::FILE_BYTES as u64))
        {
            let message =
                format!("The program printed more than {} MB, and was ended.", limits::FILE_BYTES >> 20);
            return Err(ErrorType::NotApplied.because(message).with_hint("Let it write to a file."));
        }
        job.progress.pause(POLL)?;
    }
}

fn locate(program: &str, caller: &Caller) -> Result<PathBuf> {
    let mut candidates: Vec<PathBuf> = match program.contains(std::path::is_separator) {
        true => vec![caller.resolve(Path::new(program))],
        false => caller.search_path("_").map(|path| path.with_file_name(program)).collect(),
    };
    if cfg!(windows) {
        candidates =
            candidates.into_iter().flat_map(|path| [path.with_added_extension("exe"), path]).collect();
    }
    candidates.into_iter().find(|path| path.is_file()).ok_or_else(|| {
        ErrorType::InvalidParameter
            .because(format!("There is no program {}.", quote(program)))
            .with_hint("Install it, or give its full path. No shell is involved.")
    })
}
