//! Email addresses, bare or with a person's name.

use std::fmt;

use super::limits::{check_label, one_line};
use super::refusal::Refusal;
use super::typed::tidy;

const NAME_BYTES: usize = 128;

/// One bare address, as SES takes it: an ASCII local part and a Punycode domain.
pub fn mailbox(field: &str, address: &str) -> Result<String, Refusal> {
    let address = tidy(address);
    check_label(field, &address)?;
    let invalid = || Refusal::invalid(field, "must be one email address, such as ops@example.com");
    let (local, domain) = address.split_once('@').ok_or_else(invalid)?;
    // It may look just like a Latin letter, or like nothing at all.
    if let Some(foreign) = local.chars().find(|it| !it.is_ascii()) {
        let problem = format!(
            "has the character U+{:04X} before its @, where only ASCII can be sent",
            u32::from(foreign)
        );
        return Err(Refusal::invalid(field, problem));
    }
    // A URL's host is percent-decoded, which would turn a mistyped address into someone else's.
    if domain.contains('%') {
        return Err(invalid());
    }
    let Ok(url::Host::Domain(domain)) = url::Host::parse(domain) else { return Err(invalid()) };
    let mailbox = format!("{local}@{domain}");

    let options = email_address::Options::default().with_required_tld().without_display_text();
    let valid = email_address::EmailAddress::parse_with_options(&mailbox, options).is_ok();
    if valid && !local.contains('"') { Ok(mailbox) } else { Err(invalid()) }
}

/// Equal for two spellings of one address.
pub fn inbox(address: &str) -> String {
    mailbox("address", address).as_deref().unwrap_or(address).to_lowercase()
}

/// An address, and the name that a reader sees in its place.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedAddress {
    /// On one line, in any script.
    pub name: Option<String>,
    pub address: String,
}

impl NamedAddress {
    /// Reads `ops@example.com`, `Ops <ops@example.com>` or `"Ops, Europe" <ops@example.com>`.
    pub fn parse(field: &str, given: &str) -> Result<NamedAddress, Refusal> {
        let given = &tidy(given);
        let parts = given.strip_suffix('>').and_then(|it| it.rsplit_once('<'));
        let (name, address) = parts.unwrap_or(("", given));
        let name = match name.trim().strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
            Some(quoted) => unescaped(quoted),
            // More likely a list of two addresses than a name.
            None if name.contains(['@', '<', '>']) => {
                let problem =
                    "must be one email address; put a name that holds @, < or > in quotation marks";
                return Err(Refusal::invalid(field, problem));
            }
            None => name.to_owned(),
        };
        let name = one_line(&name);
        if name.as_ref().is_some_and(|name| name.len() > NAME_BYTES) {
            return Err(Refusal::invalid(
                field,
                format!("can have a name of {NAME_BYTES} bytes at most"),
            ));
        }
        if name.as_deref().is_some_and(has_encoded_word) {
            let problem = "has a name in the =?UTF-8?…?= code of a mail header; write it as readers should see it, in any script";
            return Err(Refusal::invalid(field, problem));
        }
        Ok(NamedAddress { name, address: mailbox(field, address)? })
    }
}

/// RFC 2047 writes one as `=?charset?B?text?=`, or with a `Q`. We encode a name ourselves, so its
/// readers would see the code.
fn has_encoded_word(name: &str) -> bool {
    name.match_indices("=?").any(|(at, opening)| {
        let rest = &name[at + opening.len()..];
        let encoding = rest.split('?').nth(1).unwrap_or_default();
        ["B", "Q"].iter().any(|it| it.eq_ignore_ascii_case(encoding)) && rest.contains("?=")
    })
}

fn unescaped(quoted: &str) -> String {
    let (mut text, mut characters) = (String::new(), quoted.chars());
    while let Some(character) = characters.next() {
        text.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    text
}

/// As [`NamedAddress::parse`] reads it, and as a header has it if the name is ASCII.
impl fmt::Display for NamedAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NamedAddress { name, address } = self;
        let Some(name) = name else { return f.write_str(address) };
        if name.contains(['(', ')', '<', '>', '[', ']', ':', ';', '@', '\\', ',', '.', '"']) {
            write!(f, "\"{}\" <{address}>", name.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            write!(f, "{name} <{address}>")
        }
    }
}

/// How an email destination presents itself, beside its sender's address.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Letterhead {
    pub name: Option<String>,
    pub reply_to: Option<NamedAddress>,
}
