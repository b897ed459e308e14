//! A `.tar.gz` with one folder in it. Archives and npm packages are both that.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};

#[derive(Default)]
pub struct Tarball {
    /// By path, each with its mode.
    files: BTreeMap<String, (Vec<u8>, u32)>,
}

impl Tarball {
    pub fn add(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), (bytes.into(), 0o644));
    }

    pub fn add_program(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), (bytes.into(), 0o755));
    }

    pub fn checksums(&self) -> String {
        self.files.iter().map(|(path, (bytes, _))| checksum(path, bytes)).collect()
    }

    pub fn write(&self, folder: &str, to: &Path) -> Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for (path, (bytes, mode)) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(*mode);
            header.set_mtime(std::time::UNIX_EPOCH.elapsed()?.as_secs());
            header.set_uid(0);
            header.set_gid(0);
            archive.append_data(&mut header, format!("{folder}/{path}"), &bytes[..])?;
        }
        Ok(fs_err::write(to, archive.into_inner()?.finish()?)?)
    }
}

/// A line as `sha256sum -c` reads it.
pub fn checksum(path: &str, bytes: &[u8]) -> String {
    format!("{:x}  {path}\n", Sha256::digest(bytes))
}
