//! Text as people type and paste it, made into the text that they meant.

/// Whether it takes no room on a screen and changes no letter: a zero-width space, a soft hyphen,
/// a byte order mark, or a mark of writing direction. Web pages and mail programs put these in.
fn is_invisible(character: char) -> bool {
    matches!(
            character,
            '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}'
                            | '\u{34f}' | '\u{3164}' | '\u{ffa0}'
    | '\u{202a}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
        )
}

/// Persian and emoji need these between two characters. At either end they join nothing.
fn is_joiner(character: char) -> bool {
    matches!(character, '\u{200c}' | '\u{200d}')
}

/// A joiner or a variation selector changes how some scripts and emoji look, and never a letter or digit of ASCII.
/// A selector that makes a keycap of a digit is dropped too, which leaves the keycap's own mark.
fn changes_nothing_after(before: char, character: char) -> bool {
    before.is_ascii() && (is_joiner(character) || matches!(character, '\u{fe00}'..='\u{fe0f}'))
}

/// `text` without what cannot be seen: spaces around it, and invisible characters anywhere. A
/// special space inside it, such as a spreadsheet's no-break space, becomes a plain one.
pub fn tidy(text: &str) -> String {
    let plain_space = |it: char| if it.is_whitespace() && !it.is_control() { ' ' } else { it };
    let mut visible = String::with_capacity(text.len());
    for character in text.chars().filter(|it| !is_invisible(*it)) {
        if !changes_nothing_after(visible.chars().next_back().unwrap_or(' '), character) {
            visible.push(plain_space(character));
        }
    }
    visible.trim_matches(|it: char| it.is_whitespace() || is_joiner(it)).to_owned()
}

/// Parses a URL that may have been pasted with what cannot be seen, which would be escaped into it.
pub fn url(given: &str) -> Result<url::Url, url::ParseError> {
    url::Url::parse(&tidy(given))
}
