//! Takes our secrets out of a reply before it is stored: an error page will often quote the path or
//! the header that it was sent.
//!
//! The page may spell them with the escapes of JSON, HTML or URLs, one inside another, and may quote
//! only a part. So the escapes are undone a layer at a time, and whatever in any layer shares a long
//! run with a secret is hidden. The time that this takes is linear, whatever a tenant's server sends.

use std::collections::{BTreeSet, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use secrecy::ExposeSecret;
use url::{Position, Url};

use crate::adapters::channels::Opened;
use crate::domain::headers;

const HIDDEN: &str = "[secret]";

/// Several times what an attempt keeps, since hiding a secret makes room.
const BYTES_KEPT: usize = 4096;
/// As in a URL, inside JSON, inside an HTML page.
const LAYERS_OF_ESCAPES: usize = 3;
/// What starts an escape in a URL, in JSON and in HTML.
const ESCAPE_MARKS: [u8; 3] = [b'%', b'\\', b'&'];

/// A run this long is hidden even without the rest of its secret. Words such as "Bearer" are shorter.
const TELLING_RUN: usize = 12;
/// A shorter piece of a URL or a header is a word like `hooks`, whose removal would only garble a reply.
const SHORTEST_PIECE: usize = 8;
/// A whole value is hidden even if it is as short as a PIN, but then only where it is a word of its own.
const SHORTEST_VALUE: usize = 4;

/// The start of `reply`, without any spelling of `secrets`.
pub fn redacted(reply: &str, secrets: &Opened) -> String {
    // A page in UTF-16 has come to us with a NUL beside each letter.
    let reply = reply.replace('\0', "");
    let reply = reply.trim();
    let reply = &reply[..reply.floor_char_boundary(BYTES_KEPT)];
    if reply.len() < SHORTEST_VALUE {
        return reply.to_owned();
    }

    // A secret in a URL is stored with its escapes, and may be quoted without them.
    let spellings: Vec<_> = pieces(secrets).iter().flat_map(|piece| layers(piece)).collect();
    let runs: HashSet<&[u8]> =
        spellings.iter().flat_map(|it| it.bytes.windows(TELLING_RUN.min(it.bytes.len()))).collect();
    let lengths: BTreeSet<_> = runs.iter().map(|run| run.len()).collect();

    let mut is_secret = vec![false; reply.len()];
    for Layer { bytes, origins } in layers(reply) {
        for &length in &lengths {
            for (at, _) in bytes.windows(length).enumerate().filter(|(_, run)| runs.contains(run)) {
                let goes_on = |at: Option<usize>| {
                    at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphanumeric)
                };
                if length >= SHORTEST_PIECE
                    || !(goes_on(at.checked_sub(1)) || goes_on(Some(at + length)))
                {
                    is_secret[origins[at]..origins[at + length]].fill(true);
                }
            }
        }
    }

    let mut kept = String::new();
    for (at, character) in reply.char_indices() {
        if !is_secret[at] {
            kept.push(character);
        } else if !kept.ends_with(HIDDEN) {
            kept.push_str(HIDDEN);
        }
    }
    kept
}

/// Each secret whole, and those of its parts that a server may quote by themselves.
fn pieces(secrets: &Opened) -> Vec<String> {
    let mut values: Vec<String> = secrets
        .token
        .iter()
        .chain(&secrets.signing)
        .map(|it| it.expose_secret().to_owned())
        .collect();
    for (_, value) in secrets.headers.iter().flat_map(headers::pairs) {
        let credentials = value.split_once(' ').map(|(_, credentials)| credentials);
        let basic =
            credentials.and_then(|it| String::from_utf8(BASE64_STANDARD.decode(it).ok()?).ok());
        let password = basic.as_deref().and_then(|it| Some(it.split_once(':')?.1));
        values.extend(named_values(value, ';'));
        values.extend(
            [Some(value), credentials, basic.as_deref(), password]
                .into_iter()
                .flatten()
                .map(str::to_owned),
        );
    }
    // A URL's origin is no secret. Its user and password travel as an `Authorization` header.
    if let Some(url) = secrets.url.as_ref().and_then(|it| Url::parse(it.expose_secret()).ok()) {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        if login != ":" {
            values.push(BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login))));
            values.extend([login, url.password().unwrap_or_default().to_owned()]);
        }
        values.push(url[Position::BeforePath..].to_owned());
        values.extend(named_values(url.query().unwrap_or_default(), '&'));
    }
    let parts =
        values.iter().flat_map(|it| it.split(['/', '?', '&', '=', ':', '@', ' ', ',', ';']));
    let parts: Vec<_> = parts.filter(|it| it.len() >= SHORTEST_PIECE).map(str::to_owned).collect();
    values.retain(|it| it.len() >= SHORTEST_VALUE && !["true", "false"].contains(&&**it));
    // After a stray `%`, a value's first two characters can be read as an escape.
    let after_a_stray = values.iter().map(|it| format!("%{it}")).collect();
    let in_base64 = values.iter().map(|it| BASE64_STANDARD.encode(it)).collect();
    [values, parts, after_a_stray, in_base64].concat()
}

/// The values in a query or a list of cookies.
fn named_values(list: &str, separator: char) -> impl Iterator<Item = String> {
    list.split(separator).filter_map(|pair| Some(pair.split_once('=')?.1.to_owned()))
}

/// A text with some layers of its escapes undone.
struct Layer {
    /// In lower case, and with a space for each `+`, which a form writes in its place.
    bytes: Vec<u8>,
    /// Where each byte began in the text itself, and last where that ends.
    origins: Vec<usize>,
}

/// The text as it is, and with each order of encoders undone. Undoing all kinds at once would also
/// undo what only looks like an escape, such as a secret's own backslash.
fn layers(text: &str) -> Vec<Layer> {
    let mut layers = vec![Layer { bytes: text.into(), origins: (0..=text.len()).collect() }];
    let mut newest = 0..1;
    for _ in 0..LAYERS_OF_ESCAPES {
        for outer in newest.clone() {
            for mark in ESCAPE_MARKS {
                let inner = layers[outer].unescaped(mark);
                if layers.iter().all(|known| known.bytes != inner.bytes) {
                    layers.push(inner);
                }
            }
        }
        newest = newest.end..layers.len();
    }
    for byte in layers.iter_mut().flat_map(|layer| &mut layer.bytes) {
        *byte = if *byte == b'+' { b' ' } else { byte.to_ascii_lowercase() };
    }
    layers
}

impl Layer {
    /// With the escapes that start with `mark` undone.
    fn unescaped(&self, mark: u8) -> Layer {
        let (mut bytes, mut origins, mut at) = (Vec::new(), Vec::new(), 0);
        while at < self.bytes.len() {
            let escape = (self.bytes[at] == mark).then(|| escape_at(&self.bytes[at..])).flatten();
            let (length, meant) = escape
                .as_ref()
                .map_or((1, &self.bytes[at..=at]), |(length, meant)| (*length, meant));
            bytes.extend(meant);
            origins.resize(bytes.len(), self.origins[at]);
            at += length;
        }
        origins.push(self.origins[at]);
        Layer { bytes, origins }
    }
}

/// The length of the escape that `text` starts with, if any, and the bytes that it stands for.
fn escape_at(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    /// That of `&DiacriticalGrave;`, the longest name for a character of ASCII.
    const LONGEST_ENTITY: usize = 18;
    let hex = |digits: Option<&[u8]>| u16::from_str_radix(str::from_utf8(digits?).ok()?, 16).ok();
    match text {
        [b'%', ..] => Some((3, vec![hex(text.get(1..3))? as u8])),
        [b'\\', b'x', ..] => Some((4, vec![hex(text.get(2..4))? as u8])),
        [b'\\', b'u', ..] => {
            Some((6, char::from_u32(hex(text.get(2..6))?.into())?.to_string().into()))
        }
        [b'\\', mark, ..] if mark.is_ascii_punctuation() => Some((2, vec![*mark])),
        [b'&', rest @ ..] => {
            let name = rest
                .iter()
                .take(LONGEST_ENTITY)
                .take_while(|it| it.is_ascii_alphanumeric() || **it == b'#');
            let entity = text.get(..name.count() + 2).filter(|it| it.ends_with(b";"))?;
            let meant = html_escape::decode_html_entities(str::from_utf8(entity).ok()?);
            Some((entity.len(), meant.as_bytes().to_vec())).filter(|(_, meant)| meant != entity)
        }
        _ => None,
    }
}
