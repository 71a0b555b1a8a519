//! Fitting users' text to a provider: escaped first, then cut, never inside an escape, a URL or an
//! address. No step looks far from the character at hand, so time grows only as length does.

use super::spans::{Kind, spans};
use crate::domain::content::Content;
use crate::domain::limits::one_line;
use crate::domain::typed;

/// Invisible, and enough to stop what follows from being read as markup or a mention.
pub const BREAK: char = '\u{200b}';

const ELLIPSIS: &str = "…";
const ELLIPSIS_AFTER_URL: &str = " …";
const BROADCASTS: [&str; 4] = ["@all", "@channel", "@everyone", "@here"];

/// One character of a text, with what surrounds it.
#[derive(Clone, Copy)]
pub struct CharInText<'a> {
    pub before: &'a str,
    pub value: char,
    pub after: &'a str,
    pub within: Kind,
}

impl CharInText<'_> {
    pub fn starts_word(&self) -> bool {
        !self.before.ends_with(char::is_alphanumeric)
    }

    pub fn starts_line(&self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    }

    /// Writes the character, breaking up `@channel` and `[label](url)`. Servers that speak a
    /// vendor's format act on these even where the vendor does not.
    pub fn write_inert(&self, out: &mut String) {
        out.push(self.value);
        let is_live = match (self.within, self.value) {
            (Kind::Prose | Kind::OtherUrl, '@') => self.starts_broadcast(),
            (Kind::Prose, ']') => self.after.starts_with(['(', ':']),
            _ => false,
        };
        if is_live {
            out.push(BREAK);
        }
    }

    /// Not so for a longer handle such as `@allison`, `@all-hands` or `@bob@here.example`.
    fn starts_broadcast(&self) -> bool {
        let joints: &[char] = if self.starts_word() { &['-', '_'] } else { &['-', '_', '.'] };
        BROADCASTS.iter().any(|broadcast| {
            let name = &broadcast[1..];
            let Some((word, rest)) = self.after.split_at_checked(name.len()) else { return false };
            let rest = rest.strip_prefix(joints).unwrap_or(rest);
            word.eq_ignore_ascii_case(name)
                && !rest.starts_with(|next: char| next.is_ascii_alphanumeric())
        })
    }
}

/// Cutting `@allison` short must not make it `@all`.
fn ends_in_broadcast(text: &str) -> bool {
    let text = text.strip_suffix(['-', '_', '.']).unwrap_or(text);
    BROADCASTS.iter().any(|broadcast| {
        let end = text.get(text.len().saturating_sub(broadcast.len())..);
        end.is_some_and(|end| end.eq_ignore_ascii_case(broadcast))
    })
}

/// How one provider escapes text and measures it.
pub struct Dialect {
    pub escape: fn(CharInText, &mut String),
    pub measure: fn(&str) -> usize,
}

/// Fits the parts of one message, and remembers whether its reader will miss anything.
pub struct Fitter {
    dialect: &'static Dialect,
    pub has_cut: bool,
}

impl Fitter {
    pub fn new(dialect: &'static Dialect) -> Fitter {
        Fitter { dialect, has_cut: false }
    }

    /// `text` escaped and within `limit`, ending in an ellipsis if it was cut.
    pub fn fit(&mut self, text: &str, limit: usize) -> String {
        let (fitted, was_cut) = self.dialect.fit(text, limit);
        self.has_cut |= was_cut;
        fitted
    }

    /// The title's line, between `bold` marks unless they could run into a URL. Empty without one.
    pub fn heading(&mut self, content: &Content, limit: usize, bold: &str) -> String {
        let Some(title) = title(content) else { return String::new() };
        let has_url =
            spans(&title).iter().any(|(kind, _)| matches!(kind, Kind::WebUrl | Kind::OtherUrl));
        let bold = if has_url { "" } else { bold };
        format!("{bold}{}{bold}\n", self.fit(&title, limit))
    }

    /// The title, or else the text's first line, for a provider that needs every message named.
    pub fn subject(&mut self, content: &Content, limit: usize) -> String {
        let fitted = match title(content) {
            Some(title) => Some(self.fit(&title, limit)),
            // The text has all of that line, so cutting it here loses nothing.
            None => {
                content.text.lines().find_map(one_line).map(|line| self.dialect.fit(&line, limit).0)
            }
        };
        fitted.filter(|line| line != ELLIPSIS).unwrap_or_else(|| "Notification".into())
    }
}

impl Dialect {
    /// `text` escaped and within `limit`, and whether it had to be cut.
    fn fit(&self, text: &str, limit: usize) -> (String, bool) {
        let (mut out, mut used) = (String::new(), 0);
        let (mut cut_at, mut ending) = (0, ELLIPSIS);
        // A provider's link runs to the next space, and would take in whatever we add before that.
        let mut touches_url = false;
        for (within, span) in spans(text) {
            for (offset, value) in text[span.clone()].char_indices() {
                let index = span.start + offset;
                let (written_at, end) = (out.len(), index + value.len_utf8());
                let (before, after) = (&text[..index], &text[end..]);
                (self.escape)(CharInText { before, value, after, within }, &mut out);
                if matches!(within, Kind::WebUrl | Kind::OtherUrl) {
                    touches_url = true;
                } else if value.is_whitespace() {
                    touches_url = false;
                } else if touches_url && !reads_as(&out[written_at..], value) {
                    out.insert(written_at, ' ');
                    touches_url = false;
                }

                used += (self.measure)(&out[written_at..]);
                if used > limit {
                    out.truncate(cut_at);
                    return (out + ending, true);
                }
                let ellipsis = if touches_url { ELLIPSIS_AFTER_URL } else { ELLIPSIS };
                let splits_nothing = within == Kind::Prose || end == span.end;
                if splits_nothing
                    && used + (self.measure)(ellipsis) <= limit
                    && !ends_in_broadcast(&text[..end])
                {
                    (cut_at, ending) = (out.len(), ellipsis);
                }
            }
        }
        (out, false)
    }
}

/// An entity counts, since a provider decodes it before it looks for links.
fn reads_as(written: &str, value: char) -> bool {
    written.chars().eq([value]) || written.starts_with('&')
}

/// Providers differ on what a character is. This is the largest of their answers.
pub fn utf16_units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The bytes that `text` takes inside a JSON string.
pub fn json_bytes(text: &str) -> usize {
    let bytes = |character: char| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..' ' => 6,
        _ => character.len_utf8(),
    };
    text.chars().map(bytes).sum()
}

pub fn title(content: &Content) -> Option<String> {
    one_line(content.title.as_deref()?)
}

/// The link in its parsed form, which holds no space, quotation mark or angle bracket.
pub fn link(content: &Content) -> Option<String> {
    typed::url(content.link.as_deref()?).ok().map(String::from)
}
