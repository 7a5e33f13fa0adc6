//! Encrypts with a key that all of the user's processes can get, and that the system holds only in memory.

use std::io;
use std::path::{Path, PathBuf};

use deskhand_os::files::private_options;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};

const VERSION: u8 = 1;
const KEY_BYTES: usize = 32;

/// Holds the key, its lock and the encrypted records. `/dev/shm` is in memory.
#[cfg(unix)]
pub(super) fn folder() -> PathBuf {
    format!("/dev/shm/deskhand-{}", rustix::process::geteuid().as_raw()).into()
}

#[cfg(windows)]
pub(super) fn folder() -> PathBuf {
    dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("deskhand").join("secrets")
}

/// Returns the version, the nonce and the cipher text. `folder` must be private.
pub(super) fn encrypt(folder: &Path, mut bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    let key = match load_key(folder)? {
        Some(key) => key,
        None => create_key(folder)?,
    };
    let nonce = random::<NONCE_LEN>()?;
    cipher(&key)?
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from([VERSION]), &mut bytes)
        .map_err(|_| io::Error::other("it cannot be encrypted"))?;
    Ok([&[VERSION][..], &nonce, &bytes].concat())
}

/// `None` if the data was encrypted by another version or with another key.
pub(super) fn decrypt(folder: &Path, encrypted: &[u8]) -> Option<Vec<u8>> {
    let (nonce, bytes) = encrypted.strip_prefix(&[VERSION])?.split_first_chunk::<NONCE_LEN>()?;
    let (cipher, mut bytes) = (cipher(&load_key(folder).ok()??).ok()?, bytes.to_vec());
    let opened = cipher.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from([VERSION]), &mut bytes);
    opened.ok().map(|plain| plain.to_vec())
}

pub(super) fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| io::Error::other("there are no random numbers"))?;
    Ok(bytes)
}

fn cipher(key: &[u8]) -> io::Result<LessSafeKey> {
    UnboundKey::new(&CHACHA20_POLY1305, key).map(LessSafeKey::new).map_err(|_| io::Error::other("bad key"))
}

fn create_key(folder: &Path) -> io::Result<Vec<u8>> {
    let lock = private_options().truncate(false).open(folder.join("key.lock"))?;
    lock.lock()?;
    if let Some(key) = load_key(folder)? {
        return Ok(key);
    }
    let key = random::<KEY_BYTES>()?;
    store_key(folder, &key).map(|()| key.to_vec())
}

#[cfg(unix)]
fn load_key(folder: &Path) -> io::Result<Option<Vec<u8>>> {
    match std::fs::read(folder.join("key")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read?).filter(|key| key.len() == KEY_BYTES)),
    }
}

#[cfg(unix)]
fn store_key(folder: &Path, key: &[u8]) -> io::Result<()> {
    deskhand_os::files::write_atomically(&folder.join("key"), key)
}

#[cfg(windows)]
fn load_key(_: &Path) -> io::Result<Option<Vec<u8>>> {
    match credential().and_then(|entry| entry.get_secret()) {
        Err(keyring_core::Error::NoEntry) => Ok(None),
        Err(error) => Err(io::Error::other(error.to_string())),
        Ok(key) => Ok(Some(key).filter(|key| key.len() == KEY_BYTES)),
    }
}

#[cfg(windows)]
fn store_key(_: &Path, key: &[u8]) -> io::Result<()> {
    credential().and_then(|entry| entry.set_secret(key)).map_err(|error| io::Error::other(error.to_string()))
}

/// Windows keeps a session's credential in memory, until the user signs out.
#[cfg(windows)]
fn credential() -> keyring_core::Result<keyring_core::Entry> {
    use keyring_core::api::CredentialStoreApi;
    let modifiers =
        std::collections::HashMap::from([("target", "deskhand-masking"), ("persistence", "Session")]);
    windows_native_keyring_store::Store::new()?.build("deskhand", "masking", Some(&modifiers))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encrypted_data_decrypts_unless_it_was_changed() {
        let folder = tempfile::tempdir().unwrap();
        let mut encrypted = encrypt(folder.path(), b"hunter2".to_vec()).unwrap();
        assert!(!String::from_utf8_lossy(&encrypted).contains("hunter2"));
        assert_eq!(decrypt(folder.path(), &encrypted).unwrap(), b"hunter2");
        encrypted[20] ^= 1;
        for broken in [&encrypted[..], &encrypted[..5], &[]] {
            assert_eq!(decrypt(folder.path(), broken), None);
        }
    }
}
