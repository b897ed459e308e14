//! Passing over the lines that lack a word, without taking them apart.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use memchr::{memmem::Finder, memrchr};

pub(crate) enum Search {
    /// The first line that has the word starts here.
    Found(u64),
    /// No line has it, and the last whole one ends here.
    Missing(u64),
}

/// Looks for a short word from the line at `offset` to the file's present end, about `length` further.
pub(crate) fn search(mut file: &File, offset: u64, length: u64, word: &str) -> io::Result<Search> {
    // A hook pays for each page of the buffer, a long search for each refill.
    let mut buffer = vec![0; (length / 16).clamp(8 << 10, 256 << 10) as usize];
    let finder = Finder::new(word);
    file.seek(SeekFrom::Start(offset))?;

    let (mut buffer_start, mut line_start, mut kept) = (offset, offset, 0);
    loop {
        let filled = kept + file.read(&mut buffer[kept..])?;
        if filled == kept {
            return Ok(Search::Missing(line_start));
        }
        let found = finder.find(&buffer[..filled]);
        if let Some(newline) = memrchr(b'\n', &buffer[..found.unwrap_or(filled)]) {
            line_start = buffer_start + newline as u64 + 1;
        }
        if found.is_some() {
            return Ok(Search::Found(line_start));
        }
        // The word may lie across two reads.
        kept = word.len().min(filled);
        buffer.copy_within(filled - kept..filled, 0);
        buffer_start += (filled - kept) as u64;
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_word_is_found_wherever_a_read_ends() {
        for padding in 8170..8200 {
            let mut file = tempfile::tempfile().unwrap();
            write!(file, "word\n{}\n-word-\nlast", "x".repeat(padding)).unwrap();
            let (line, length) = (padding as u64 + 6, padding as u64 + 17);
            let find = |word| search(&file, 5, length, word).unwrap();
            assert!(matches!(find("word"), Search::Found(start) if start == line));
            assert!(matches!(find("other"), Search::Missing(end) if end == length - 4));
        }
    }
}
