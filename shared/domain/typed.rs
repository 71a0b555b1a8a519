//! Text as people type and paste it, made into the text that they meant.

/// Whether it takes no room on a screen and changes no letter: a zero-width space, a soft hyphen,
/// a byte order mark, or a mark of writing direction. Web pages and mail programs put these in.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
    )
}

/// Persian and emoji need these between two characters. At either end they join nothing.
fn is_joiner(character: char) -> bool {
    matches!(character, '\u{200c}' | '\u{200d}')
}

/// `text` without what cannot be seen: spaces around it, and invisible characters anywhere. A
/// special space inside it, such as a spreadsheet's no-break space, becomes a plain one.
pub fn tidy(text: &str) -> String {
    let plain_space = |it: char| if it.is_whitespace() && !it.is_control() { ' ' } else { it };
    let visible: String = text.chars().filter(|it| !is_invisible(*it)).map(plain_space).collect();
    visible.trim_matches(|it: char| it.is_whitespace() || is_joiner(it)).to_owned()
}
