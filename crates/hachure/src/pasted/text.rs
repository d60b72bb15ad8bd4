//! What must be known of a pasted effect, or changed in it, before it is preprocessed.

pub const FLUTTER_INCLUDE: &str = "flutter/runtime_effect.glsl";

/// A text with spaces in place of its comments, so that all else keeps its offset.
pub fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(at) = text.find('/') {
        let (before, rest) = text.split_at(at);
        let comment = match rest.as_bytes().get(1) {
            Some(b'/') => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            Some(b'*') => rest[2..].find("*/").map_or(rest.len(), |end| end + "/**/".len()),
            _ => 0,
        };
        code += before;
        code += &if comment == 0 { "/".to_owned() } else { " ".repeat(comment) };
        text = &rest[comment.max(1)..];
    }
    code + text
}

/// The words and numbers of a text, with empty ones between its signs.
pub fn words(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

fn offset(part: &str, whole: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The offset of each `#` that starts a line, and the rest of the line from its first word on.
fn directives(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = code.split(['\n', '\r']).map(str::trim_start);
    lines.filter_map(|line| Some((offset(line, code), line.strip_prefix('#')?.trim_start())))
}

/// Whether a text has an `#include` of Flutter's library.
pub fn includes_flutter(text: &str) -> bool {
    let is_it = |(_, line): (usize, &str)| line.starts_with("include") && line.contains(FLUTTER_INCLUDE);
    // Every source that is refused comes here, and the search is far quicker than finding the comments.
    text.contains(FLUTTER_INCLUDE) && directives(&without_comments(text)).any(is_it)
}

/// The text of a file with spaces in place of its first `#version`, and that directive.
pub fn without_version(bytes: &[u8]) -> (String, Option<String>) {
    let mut text = hachure_lang::decode(bytes).trim_end_matches('\0').to_owned();
    let code = without_comments(&text);
    let Some((start, line)) = directives(&code).find(|(_, line)| line.starts_with("version")) else {
        return (text, None);
    };
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != ' ' && c != '\t').next().unwrap_or(line);
    let range = start..offset(words, &code) + words.trim_end().len();
    let blank = |byte: u8| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
    text.replace_range(range.clone(), &String::from_iter(text[range.clone()].bytes().map(blank)));
    (text, Some(code[range].to_owned()))
}

/// A text in which the uniform of this name is a plain variable, if it declares that one alone.
pub fn without_uniform(text: &str, name: &str) -> Option<String> {
    let code = without_comments(text);
    let start = code.split([';', '\n']).find_map(|statement| {
        let words = Vec::from_iter(words(statement).filter(|word| !word.is_empty()));
        (words.first() == Some(&"uniform") && words.contains(&name) && !statement.contains(',')).then(|| words[0])
    });
    let (before, rest) = text.split_at(offset(start?, &code));
    Some(before.to_owned() + &rest.replacen("uniform", "       ", 1))
}
