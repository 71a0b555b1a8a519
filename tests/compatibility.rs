//! Today's OpenAPI document breaks no client that was written against the released one.
//!
//! Whatever such a client may send is still taken, and whatever it is answered it can still read.

use rhythm::adapters::api::openapi;
use serde_json::{Value, json};

const RELEASED: &str = include_str!("formats/1-openapi.json");

/// A released client may have closed enums, so each value that answers have gained needs a reason.
const NEW_VALUES: &[(&str, &str, &str)] = &[
    (
        "Cause",
        "content_lost",
        "Only damage to stored content gives it, and no released cause would be true of that.",
    ),
    (
        "FindingKind",
        "cancellation_undelivered",
        "It corrects a silence, and a released kind would invite a re-authorization.",
    ),
    ("Cause", "destination_paused", "Only a destination that someone chose to pause gives it."),
    ("Action", "destination.paused", "The same."),
    ("Action", "destination.resumed", "Only someone who chose to resume a destination gives it."),
    ("Reason", "withdrawn", "Only a workspace that chose to withdraw a delivery gives it."),
    ("Cause", "withdrawn", "The same."),
    ("Action", "delivery.withdrawn", "The same."),
    ("Action", "delivery.resent", "Only a workspace that chose to resend by a recovery gives it."),
    ("Action", "destination.tested", "Only someone who chose to make a test send gives it."),
    ("Action", "portal.opened", "Only someone who chose to open the portal gives it."),
    ("Cause", "sender_not_allowed", "Only an admin who chose to bind a sender gives it."),
    (
        "Cause",
        "address_suppressed",
        "It corrects a `sent` that was untrue, and no released cause would be true of it.",
    ),
    ("Action", "suppression.lifted", "Only a workspace that chose to lift one gives it."),
    ("Action", "erasure.started", "Only a workspace that chose to erase gives it."),
    ("Action", "workspace.erased", "Only an admin who chose to erase a workspace gives it."),
    ("Code", "secret_already_shown", "It is given only to a caller who chose to send a key."),
    ("Code", "over_limit", "No released code means that the same request will work after a wait."),
    ("SummaryState", "no_subscribers", "It corrects a `sent` that was untrue."),
    ("Cause", "ses_sandbox", "The released cause told the tenant to mend what only HQ can."),
    ("Cause", "ses_quota", "The same."),
    ("Cause", "ses_setup", "The same."),
];

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn missing_from<'a>(these: &'a Value, those: &'a Value) -> impl Iterator<Item = &'a Value> {
    list(these).iter().filter(|value| !list(those).contains(value))
}

/// The schema with its reference followed, its parts merged, and its `type` as a list.
/// An open enum gives the values that it lists, and real alternatives stay under `oneOf`.
fn flatten(document: &Value, schema: &Value) -> Value {
    if let Some(reference) = schema["$ref"].as_str() {
        let target = document.pointer(&reference[1..]).expect(reference);
        let mut flat = flatten(document, target);
        if flat["title"].is_null() {
            flat["title"] = json!(reference.rsplit('/').next());
        }
        return flat;
    }
    if let Some(parts) = schema["allOf"].as_array() {
        let mut merged = json!({ "type": ["object"], "properties": {}, "required": [] });
        for part in parts.iter().map(|part| flatten(document, part)) {
            for (name, property) in entries(&part["properties"]) {
                merged["properties"][name] = property.clone();
            }
            merged["required"] =
                json!([list(&merged["required"]), list(&part["required"])].concat());
        }
        return merged;
    }
    if let [listed, other] = list(&schema["anyOf"])
        && *other == json!({ "type": "string" })
    {
        return flatten(document, listed);
    }
    if let [value, null] = list(&schema["oneOf"])
        && null["type"] == "null"
    {
        let mut flat = flatten(document, value);
        flat["type"].as_array_mut().unwrap().push(json!("null"));
        return flat;
    }
    let mut flat = schema.clone();
    flat["type"] = match &schema["type"] {
        Value::Null => json!(TYPES),
        Value::String(one) => json!([one]),
        several => several.clone(),
    };
    flat
}

struct Comparison<'a> {
    released: &'a Value,
    current: &'a Value,
    breaks: Vec<String>,
}

/// Each way in which `current` would break a client of `released`.
fn breaks(released: &Value, current: &Value) -> Vec<String> {
    let mut comparison = Comparison { released, current, breaks: Vec::new() };
    for (path, methods) in entries(&released["paths"]) {
        for (method, old) in entries(methods) {
            comparison.operation(&format!("{method} {path}"), old, &current["paths"][path][method]);
        }
    }
    comparison.breaks
}

impl Comparison<'_> {
    fn report(&mut self, at: &str, what: impl AsRef<str>) {
        self.breaks.push(format!("{at}: {}", what.as_ref()));
    }

    fn operation(&mut self, at: &str, old: &Value, new: &Value) {
        if new.is_null() {
            return self.report(at, "is gone");
        }
        for field in ["operationId", "security"] {
            if old[field] != new[field] {
                self.report(at, format!("has another {field}"));
            }
        }
        self.parameters(at, list(&old["parameters"]), list(&new["parameters"]));
        self.body(&format!("{at} body"), &old["requestBody"], &new["requestBody"]);
        self.responses(at, &old["responses"], &new["responses"]);
    }

    fn parameters(&mut self, at: &str, old: &[Value], new: &[Value]) {
        let same = |a: &Value, b: &Value| a["name"] == b["name"] && a["in"] == b["in"];
        for was in old {
            let at = format!("{at} parameter {}", was["name"]);
            match new.iter().find(|is| same(was, is)) {
                Some(is) => self.request(&at, &was["schema"], &is["schema"]),
                None => self.report(&at, "is gone"),
            }
        }
        for is in new.iter().filter(|is| is["required"] == true) {
            if !old.iter().any(|was| same(was, is) && was["required"] == true) {
                self.report(at, format!("newly requires {}", is["name"]));
            }
        }
    }

    fn body(&mut self, at: &str, old: &Value, new: &Value) {
        if new["required"] == true && old["required"] != true {
            self.report(at, "is newly required");
        }
        for (media_type, was) in entries(&old["content"]) {
            self.request(at, &was["schema"], &new["content"][media_type]["schema"]);
        }
    }

    fn responses(&mut self, at: &str, old: &Value, new: &Value) {
        // The released document had one answer for every error, which each named status must still fit.
        for (status, is) in entries(new).filter(|(status, _)| old[status].is_null()) {
            for (media_type, is) in entries(&is["content"]).filter(|_| status.as_str() >= "400") {
                let was = &old["default"]["content"][media_type]["schema"];
                self.answer(&format!("{at} {status}"), was, &is["schema"]);
            }
        }
        for (status, was) in entries(old).filter(|(status, _)| *status != "default") {
            let at = format!("{at} {status}");
            if new[status].is_null() {
                self.report(&at, "is gone");
                continue;
            }
            for (media_type, was) in entries(&was["content"]) {
                self.answer(&at, &was["schema"], &new[status]["content"][media_type]["schema"]);
            }
        }
    }

    /// `new` has to take all that `old` took.
    fn request(&mut self, at: &str, old: &Value, new: &Value) {
        if new.is_null() {
            return self.report(at, "is gone");
        }
        let (old, new) = (flatten(self.released, old), flatten(self.current, new));
        for (keyword, is) in entries(&new) {
            let was = &old[keyword];
            let is_narrower = match keyword.as_str() {
                "title" | "description" | "default" | "properties" | "items" => false,
                "required" => missing_from(is, was).next().is_some(),
                _ if was.is_null() => true,
                "type" | "enum" => missing_from(was, is).next().is_some(),
                "minimum" | "minLength" | "minItems" => is.as_f64() > was.as_f64(),
                "maximum" | "maxLength" | "maxItems" => is.as_f64() < was.as_f64(),
                _ => is != was,
            };
            if is_narrower {
                self.report(at, format!("has a stricter `{keyword}`"));
            }
        }
        for (name, was) in entries(&old["properties"]) {
            self.request(&format!("{at}.{name}"), was, &new["properties"][name]);
        }
        if let Some(was) = old.get("items") {
            self.request(&format!("{at}[]"), was, &new["items"]);
        }
    }

    /// `new` has to promise all that `old` promised.
    fn answer(&mut self, at: &str, old: &Value, new: &Value) {
        if new.is_null() {
            return self.report(at, "is gone");
        }
        let (old, new) = (flatten(self.released, old), flatten(self.current, new));
        for added in missing_from(&new["type"], &old["type"]) {
            self.report(at, format!("can now be {added}"));
        }
        for name in missing_from(&old["required"], &new["required"]) {
            self.report(at, format!("may now leave out {name}"));
        }
        for keyword in ["format", "pattern"] {
            if !old[keyword].is_null() && old[keyword] != new[keyword] {
                self.report(at, format!("has another `{keyword}`"));
            }
        }
        if !old["enum"].is_null() {
            self.answer_values(at, &old, &new);
        }
        for (name, was) in entries(&old["properties"]) {
            self.answer(&format!("{at}.{name}"), was, &new["properties"][name]);
        }
        if let Some(was) = old.get("items") {
            self.answer(&format!("{at}[]"), was, &new["items"]);
        }
        let (were, are) = (list(&old["oneOf"]), list(&new["oneOf"]));
        if were.len() != are.len() {
            self.report(at, "has other alternatives");
        }
        for (was, is) in were.iter().zip(are) {
            self.answer(at, was, is);
        }
    }

    fn answer_values(&mut self, at: &str, old: &Value, new: &Value) {
        if new["enum"].is_null() {
            self.report(at, "no longer lists its values");
        }
        for value in missing_from(&new["enum"], &old["enum"]) {
            let has_reason = NEW_VALUES
                .iter()
                .any(|(schema, allowed, _why)| old["title"] == *schema && value == allowed);
            if !has_reason {
                self.report(at, format!("has the new value {value}"));
            }
        }
    }
}

fn released() -> Value {
    serde_json::from_str(RELEASED).unwrap()
}

fn current() -> Value {
    serde_json::to_value(openapi::document()).unwrap()
}

/// Today's document with one place set, added to (`-`) or, for null, removed.
/// A place starts with a schema's name, or with a path in which `~1` stands for `/`.
fn edited(place: &str, value: Value) -> Value {
    let root = if place.starts_with("~1") { "paths" } else { "components/schemas" };
    let pointer = format!("/{root}/{place}");
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    let mut document = current();
    match document.pointer_mut(parent).expect(place) {
        Value::Array(values) if last == "-" => values.push(value),
        Value::Array(values) => drop(values.remove(last.parse().unwrap())),
        Value::Object(fields) if value.is_null() => drop(fields.remove(last).expect(place)),
        parent => parent[last] = value,
    }
    document
}

#[test]
fn the_document_breaks_no_released_client() {
    assert_eq!(breaks(&released(), &current()), [""; 0]);
}

#[test]
fn each_kind_of_break_is_found() {
    let required = json!({ "name": "page", "in": "query", "required": true, "schema": {} });
    for (place, value, expected) in [
        ("~1v1~1keys/post", Value::Null, "post /v1/keys: is gone"),
        ("~1v1~1keys/post/operationId", json!("make_key"), "has another operationId"),
        ("~1v1~1keys/post/security", json!([{ "staff_token": [] }]), "has another security"),
        ("~1v1~1keys/post/responses/201", Value::Null, "post /v1/keys 201: is gone"),
        ("~1v1~1keys/post/requestBody", Value::Null, "post /v1/keys body: is gone"),
        ("~1v1~1keys/get/parameters/0", Value::Null, r#"parameter "limit": is gone"#),
        ("~1v1~1keys/get/parameters/-", required, r#"newly requires "page""#),
        ("~1v1~1keys/get/parameters/0/required", json!(true), r#"newly requires "limit""#),
        ("~1v1~1keys/get/parameters/0/schema/maximum", json!(99), "stricter `maximum`"),
        (
            "~1v1~1obligations~1{id}~1cancel/post/requestBody/required",
            json!(true),
            "newly required",
        ),
        ("NewKey/properties/destination", Value::Null, "body.destination: is gone"),
        ("NewKey/required/-", json!("destination"), "stricter `required`"),
        ("NewKey/properties/scopes/minItems", json!(2), "stricter `minItems`"),
        ("NewGrant/properties/reason/maxLength", json!(9), "stricter `maxLength`"),
        ("NewGrant/properties/operator/type", json!("string"), "stricter `type`"),
        ("Recipient/properties/address/pattern", json!("@"), "to[].address: has a stricter"),
        ("NewDestination/properties/channel/enum/0", Value::Null, "stricter `enum`"),
        ("Cause/enum/0", Value::Null, r#"parameter "cause": has a stricter `enum`"#),
        ("Attempt/properties/reply", Value::Null, "attempts[].reply: is gone"),
        ("Attempt/properties/receive/type", json!("string"), r#"receive: can now be "string""#),
        ("Problem/properties/detail/type", json!(["string", "null"]), r#"can now be "null""#),
        ("History/required/0", Value::Null, r#"may now leave out "generation""#),
        ("Timestamp/format", json!("date"), "created_at: has another `format`"),
        ("Cause/enum/-", json!("gremlins"), r#"cause: has the new value "gremlins""#),
        ("Reason/enum/-", json!("content_lost"), r#"reason: has the new value "content_lost""#),
        ("Outcome/enum", Value::Null, "outcome: no longer lists its values"),
        ("Match/oneOf/-", json!({}), "has other alternatives"),
    ] {
        let found = breaks(&released(), &edited(place, value));
        assert!(found.iter().any(|line| line.contains(expected)), "{place}: {found:#?}");
    }
}

#[test]
fn an_addition_or_a_looser_request_is_no_break() {
    for (place, value) in [
        ("~1v1~1keys/patch", json!({ "operationId": "change_key" })),
        ("~1v1~1keys/get/parameters/-", json!({ "name": "q", "in": "query", "schema": {} })),
        ("NewKey/properties/label", json!({ "type": "string" })),
        ("Resolve/properties/reason/maxLength", json!(4096)),
        ("Resolve/required", Value::Null),
        ("Settlement/enum/-", json!("refunded")),
        ("Attempt/properties/region", json!({ "type": "string" })),
        ("Attempt/properties/reply/type", json!("string")),
    ] {
        assert_eq!(breaks(&released(), &edited(place, value)), [""; 0], "{place}");
    }
}
