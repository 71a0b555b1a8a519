//! A refused request, whoever refused it.

use reqwest::StatusCode;
use rhythm::contract;
use rhythm::domain::refusal::Refusal;
use serde_json::Value;

#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{detail} ({code})")]
pub struct Problem {
    pub status: u16,
    pub code: String,
    pub detail: String,
    pub field: Option<String>,
    pub retry_after_seconds: Option<u32>,
}

impl Problem {
    pub fn read(status: StatusCode, body: &[u8]) -> Self {
        match serde_json::from_slice::<contract::Problem>(body) {
            Ok(ours) => Self { status: status.as_u16(), ..ours.into() },
            Err(_) => Self::read_foreign(status, &serde_json::from_slice(body).unwrap_or_default()),
        }
    }

    /// The refusal in `answer`, if it wants only the consent that this field of the request gives.
    /// Its words then name the option that sets the field.
    pub fn wanting_consent<T>(answer: &anyhow::Result<T>, field: &str) -> Option<Problem> {
        let problem = answer.as_ref().err()?.downcast_ref::<Problem>()?;
        let option = format!("--{} is needed", field.replace('_', "-"));
        let detail = problem.detail.replacen(&format!("{field}: must be true"), &option, 1);
        (problem.field.as_deref() == Some(field)).then(|| Problem { detail, ..problem.clone() })
    }

    /// The gateway, proxies and OAuth refuse in their own formats, so no field can be counted on.
    fn read_foreign(status: StatusCode, body: &Value) -> Self {
        let fallback = match status {
            StatusCode::UNAUTHORIZED => "the token is not valid, or has expired: `rhythm login`",
            _ => body["message"].as_str().or(status.canonical_reason()).unwrap_or("refused"),
        };
        let status = status.as_u16();
        let code = body["code"].as_str().or(body["error"].as_str());
        let detail = body["detail"].as_str().or(body["error_description"].as_str());
        Self {
            status,
            code: code.map_or_else(|| format!("http_{status}"), str::to_owned),
            detail: detail.unwrap_or(fallback).to_owned(),
            ..Self::default()
        }
    }
}

impl From<contract::Problem> for Problem {
    fn from(problem: contract::Problem) -> Self {
        let contract::Problem { status, code, detail, field, retry_after_seconds, .. } = problem;
        Self { status, code: code.to_string(), detail, field, retry_after_seconds }
    }
}

/// What the API would answer to a request that cannot even be put into its types.
impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        contract::Problem::from(refusal).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_in_any_format_has_a_code_and_a_detail() {
        for (status, body, expected) in [
            (
                409,
                r#"{"code":"not_exhausted","detail":"it is sent"}"#,
                "it is sent (not_exhausted)",
            ),
            (
                409,
                r#"{"type":"t","title":"Conflict","status":409,"code":"paused","detail":"wait"}"#,
                "wait (paused)",
            ),
            (401, r#"{"error":"denied","error_description":"Blocked"}"#, "Blocked (denied)"),
            (429, r#"{"message":"Slow down"}"#, "Slow down (http_429)"),
            (502, "<html>", "Bad Gateway (http_502)"),
        ] {
            let problem = Problem::read(StatusCode::from_u16(status).unwrap(), body.as_bytes());
            assert_eq!(problem.to_string(), expected);
        }
    }
}
