//! Finds values in a text, also where a framework has cut or marked them, and puts their masks there.

use memchr::memmem;
use std::collections::HashSet;
use std::ops::Range;

/// What stands in a secret's place.
pub const MASK: &str = "***";

/// So many bytes of a secret are masked wherever they stand.
const PIECE: usize = 8;
/// Fewer letters may be a word that the text would have anyway.
const LONG_WORD: usize = 12;

/// Each of `wholes` has its mask. Of `in_pieces`, any long piece is masked too.
pub fn mask<'a>(
    text: &[u8],
    wholes: impl Iterator<Item = (&'a str, String)>,
    in_pieces: impl Iterator<Item = &'a str>,
) -> Vec<u8> {
    let (offsets, bare) = without_brackets(text);
    let mut found: Vec<(Range<usize>, String)> = Vec::new();
    let in_text = |range: Range<usize>| offsets[range.start]..offsets[range.end - 1] + 1;
    for (value, mask) in wholes {
        let value = without_brackets(value.as_bytes()).1;
        let places =
            memmem::find_iter(&bare, &value).filter(|_| !value.is_empty()).map(|at| in_text(at..at + value.len()));
        found.extend(places.filter(|range| stands_alone(text, range)).map(|range| (range, mask.clone())));
    }
    let secrets: Vec<_> = in_pieces.map(|value| without_brackets(value.as_bytes()).1).collect();
    found.extend(pieces(&bare, &secrets).into_iter().map(|range| (in_text(range), MASK.to_owned())));
    found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));

    let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
    for (range, mask) in found.into_iter().filter(|(range, _)| !is_in_frame(text, range.start)) {
        if range.start >= done {
            masked.extend([&text[done..range.start], mask.as_bytes()].concat());
        }
        done = done.max(range.end);
    }
    masked.extend(&text[done..]);
    masked
}

/// JUnit and TestNG put brackets around the part of a value that differs. Gives the other bytes, and their offsets.
fn without_brackets(text: &[u8]) -> (Vec<usize>, Vec<u8>) {
    text.iter().copied().enumerate().filter(|(_, byte)| !b"[]".contains(byte)).unzip()
}

fn pieces(text: &[u8], secrets: &[Vec<u8>]) -> Vec<Range<usize>> {
    let pieces: HashSet<_> = secrets.iter().flat_map(|secret| secret.windows(PIECE)).collect();
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.windows(PIECE).enumerate().filter(|(_, window)| pieces.contains(window)) {
        match runs.last_mut().filter(|run| run.end >= at) {
            Some(run) => run.end = at + PIECE,
            None => runs.push(at..at + PIECE),
        }
    }
    // A run may begin or end inside a character that only shares a byte with the secret's.
    let is_inside = |at: usize| text.get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
    for run in &mut runs {
        run.start = (run.start..run.end).find(|&at| !is_inside(at)).unwrap_or(run.end);
        run.end = (run.start..=run.end).rfind(|&at| !is_inside(at)).unwrap_or(run.start);
    }
    runs.retain(|run| !is_word(&text[run.clone()]));
    runs
}

fn is_word(value: &[u8]) -> bool {
    value.len() < LONG_WORD && value.iter().all(u8::is_ascii_alphabetic)
}

/// A short value is not itself inside a longer word or number, nor is a word inside a class's name or a path.
fn stands_alone(text: &[u8], range: &Range<usize>) -> bool {
    let value = &text[range.clone()];
    let goes_on = |next: Option<&u8>, beyond: Option<&u8>| {
        let joins = is_word(value) && next.is_some_and(|byte| b"./\\_$#".contains(byte));
        if joins { beyond } else { next }.is_some_and(u8::is_ascii_alphanumeric)
    };
    let before = |distance| text.get(range.start.checked_sub(distance)?);
    value.len() >= PIECE && !is_word(value)
        || !goes_on(before(1), before(2)) && !goes_on(text.get(range.end), text.get(range.end + 1))
}

/// The lines of a stack trace hold only names from the code, and `locate` reads them.
fn is_in_frame(text: &[u8], at: usize) -> bool {
    const LONGEST_FRAME: usize = 1000;
    let near = at.saturating_sub(LONGEST_FRAME);
    let start = memchr::memrchr(b'\n', &text[near..at]).map_or(near, |end| near + end + 1);
    text[start..at].strip_prefix(b"\tat ").is_some_and(|frame| !frame.contains(&b' '))
}
