//! Reads a user's text file, within a size limit. The CSV and LIBSVM readers, `spec` and
//! `report::stored` call it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};

/// Reads UTF-8, or what a byte-order mark says. A stray byte becomes U+FFFD, which is harmless in
/// a name and an error in a number.
pub fn read(path: &Path, most_bytes: u64) -> Result<String> {
    match read_within(path, most_bytes) {
        Ok(Some(bytes)) => Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
        Ok(None) => Err(Error::unreadable(
            path,
            format!("it is past the limit of {} MiB", most_bytes >> 20),
        )),
        Err(cause) => Err(Error::unreadable(path, cause)),
    }
}

fn read_within(path: &Path, most_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > most_bytes {
        return Ok(None);
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    let length = file.take(most_bytes + 1).read_to_end(&mut bytes)?;
    Ok((length as u64 <= most_bytes).then_some(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(bytes: &[u8], most_bytes: u64) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read(file.path(), most_bytes)
    }

    #[test]
    fn byte_order_marks_are_honoured_and_stray_bytes_replaced() {
        for bytes in [&b"\xc3\xa9,1"[..], b"\xef\xbb\xbf\xc3\xa9,1", b"\xff\xfe\xe9\0,\x001\0"] {
            assert_eq!(read_back(bytes, 8).unwrap(), "é,1");
        }
        assert_eq!(read_back(b"\xe9,1", 8).unwrap(), "\u{fffd},1");
    }

    #[test]
    fn a_file_past_the_limit_is_refused() {
        assert!(read_back(b"123456789", 8).unwrap_err().to_string().contains("past the limit"));
    }
}
