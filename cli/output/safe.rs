//! Users' text stays text: it cannot drive the terminal, forge a line or become a formula.

/// Controls, line separators, and the marks that make a terminal reorder what follows.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_with(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) { safe.push_str(&escape(character)) } else { safe.push(character) }
    }
    safe
}

/// One line, with every active character spelled out.
pub fn line(text: &str) -> String {
    escape_with(text, |character| character.escape_default().to_string())
}

/// JSON that is the same value to a parser. serde_json alone leaves DEL and the C1 controls raw.
pub fn json(written: &str) -> String {
    escape_with(written, |character| match character {
        '\n' => "\n".to_owned(),
        _ => format!("\\u{:04x}", u32::from(character)),
    })
}

/// A leading apostrophe makes a spreadsheet take the cell as text.
pub fn csv_cell(text: &str) -> String {
    let text = line(text);
    let formula_signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let visible = text.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
    if visible.starts_with(formula_signs) { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const HOSTILE: &str = "a\u{1b}[2J\u{9b}31m\u{7f}\r\n\u{202e}z";

    #[test]
    fn controls_are_spelled_out_and_any_script_is_left_alone() {
        assert_eq!(line(HOSTILE), r"a\u{1b}[2J\u{9b}31m\u{7f}\r\n\u{202e}z");
        assert_eq!(line("注文 طلب 👩‍🔧 \"é\""), "注文 طلب 👩‍🔧 \"é\"");
    }

    #[test]
    fn json_is_inert_and_parses_back_unchanged() {
        let value = serde_json::json!({ HOSTILE: [HOSTILE] });
        let printed = json(&format!("{value:#}"));
        assert!(printed.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic()));
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), value);
    }

    #[test]
    fn no_cell_starts_a_formula() {
        for formula in ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "＝1"] {
            assert_eq!(csv_cell(formula), format!("'{formula}"));
        }
        assert_eq!(csv_cell("\t=1"), r"\t=1");
        assert_eq!(csv_cell("order-8812"), "order-8812");
    }
}
