//! What a person's search is taken to mean.

use rhythm::domain::search::{Identified, Sought};
use rhythm::domain::work::Kind;

use super::fixtures::*;

#[test]
fn a_search_tells_ids_from_references_and_guesses_only_at_a_phrase() {
    let id = delivery().id.notification();
    let typed = format!(" acme/{} ", id.to_string().to_uppercase());
    assert_eq!(Sought::of(&typed).id, Some(Identified::Notification(id)));
    assert_eq!(Sought::of("obl_123").id, None);
    let tries =
        |typed, spelling: &str| Sought::of(typed).other_spellings.contains(&spelling.into());
    assert!(tries("Order #8812", "order-8812") && tries("Order #8812", "8812"));
    assert!(tries("ORDER_8812", "order-8812") && !tries("order-8812-1", "1"));
}

#[test]
fn a_records_id_is_known_by_its_prefix_and_is_spelled_no_other_way() {
    let ids = [(Kind::Delivery, delivery().id.into()), (Kind::Obligation, obligation().id.into())];
    for (kind, id) in ids {
        let sought = Sought::of(&format!("{id}"));
        assert_eq!(
            (sought.id, sought.other_spellings.len()),
            (Some(Identified::Record(kind, id)), 0)
        );
    }
}

#[test]
fn no_other_spelling_is_empty_or_what_was_typed() {
    assert_eq!(Sought::of("abc").other_spellings, ["ABC"]);
    assert!(Sought::of("#").other_spellings.is_empty());
}
