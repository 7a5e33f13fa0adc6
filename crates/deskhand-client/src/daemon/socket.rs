//! The daemon's address on Linux: a socket in a folder that only this user can enter.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
pub use std::os::unix::net::UnixStream as Stream;
use std::path::{Path, PathBuf};
use std::process::Command;

use deskhand_os::Caller;

/// A socket's whole path holds 107 bytes.
const LONGEST_FOLDER: usize = 80;

pub struct Address {
    folder: PathBuf,
    socket: PathBuf,
    /// The socket file that `connect` last tried, so that `start` replaces no newer one.
    tried: Option<FileId>,
}

/// An inode number and a time, because inode numbers are reused at once.
type FileId = (u64, i64, i64);

impl Address {
    pub fn of(caller: &Caller) -> io::Result<Self> {
        let desktop = ["DISPLAY", "WAYLAND_DISPLAY"].map(|name| caller.variable(name).unwrap_or_default());
        let key = super::key(caller, &desktop.join(" "))?;
        let runtime = caller.variable("XDG_RUNTIME_DIR").map(|runtime| Path::new(runtime).join("deskhand"));
        let usable = |folder: &PathBuf| folder.is_absolute() && folder.as_os_str().len() <= LONGEST_FOLDER;
        let folder = match runtime.filter(usable).map(private_folder) {
            Some(Ok(folder)) => folder,
            _ => private_folder(format!("/tmp/deskhand-{}", rustix::process::geteuid().as_raw()).into())?,
        };
        Ok(Self { socket: folder.join(format!("{key}.sock")), folder, tried: None })
    }

    pub fn connect(&mut self) -> io::Result<Stream> {
        self.tried = file_id(&self.socket);
        Stream::connect(&self.socket)
    }

    /// Replaces whatever `connect` last tried. The socket is opened here and handed to the daemon, so a
    /// connection can queue at once and nobody has to wait for the daemon to be ready.
    pub fn start(&self, _: &Caller) -> io::Result<()> {
        let _turn = lock_folder(&self.folder)?;
        match file_id(&self.socket) {
            None => {}
            now if now == self.tried => fs::remove_file(&self.socket)?,
            // Another client was quicker.
            _ => return Ok(()),
        }
        let listener = UnixListener::bind(&self.socket)?;
        fs::set_permissions(&self.socket, fs::Permissions::from_mode(0o600))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["daemon", "serve"]).current_dir("/");
        // A daemon that a rule's script starts must not be ended with that script.
        command.env_remove(deskhand_os::RUN_VARIABLE);
        let mut daemon = deskhand_os::detach(&mut command).stdin(OwnedFd::from(listener)).spawn()?;
        // A client that outlives the daemon would otherwise keep it as a zombie.
        std::thread::Builder::new().spawn(move || daemon.wait()).map(drop)
    }
}

pub struct Listener {
    listener: UnixListener,
    socket: PathBuf,
    own: Option<FileId>,
}

impl Listener {
    /// Takes over the socket that `Address::start` gave as standard input.
    pub fn open(_: &[String]) -> io::Result<Self> {
        let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
        let socket = listener.local_addr()?.as_pathname().ok_or(ErrorKind::InvalidInput)?.to_owned();
        // No program that the daemon starts may keep the socket open.
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        Ok(Self { listener, own: file_id(&socket), socket })
    }

    pub fn accept(&self) -> io::Result<Stream> {
        self.listener.accept().map(|(stream, _)| stream)
    }

    pub fn address(&self) -> String {
        self.socket.display().to_string()
    }

    /// False once the socket file was removed or replaced.
    pub fn is_reachable(&self) -> bool {
        self.own.is_some() && file_id(&self.socket) == self.own
    }

    /// From now on, clients start another daemon.
    pub fn unlink(&self) {
        let _turn = self.socket.parent().map(lock_folder);
        if self.is_reachable() {
            // A file that stays is replaced by the next client.
            let _ = fs::remove_file(&self.socket);
        }
    }
}

/// Requests carry the caller's environment, so a folder that someone else could have prepared is refused.
fn private_folder(folder: PathBuf) -> io::Result<PathBuf> {
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", folder.display()));
    match DirBuilder::new().mode(0o700).create(&folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(named(error)),
        _ => {}
    }
    let found = folder.symlink_metadata().map_err(named)?;
    if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() || found.mode() & 0o077 != 0 {
        return Err(named(io::Error::other(
            "it is not private to this user; remove it, or set XDG_RUNTIME_DIR",
        )));
    }
    Ok(folder)
}

/// Locks the folder itself, which leaves no lock file behind.
fn lock_folder(folder: &Path) -> io::Result<File> {
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}

fn file_id(path: &Path) -> Option<FileId> {
    path.symlink_metadata().ok().map(|file| (file.ino(), file.mtime(), file.mtime_nsec()))
}
