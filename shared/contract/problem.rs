//! Every error, as an RFC 9457 problem document.

use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Open;
use crate::domain::refusal::{Code, Refusal};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub r#type: String,
    pub title: String,
    pub status: u16,
    pub code: Open<Code>,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// With `secret_already_shown`: what the first request made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// With `over_limit`: the same as the `Retry-After` header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u32>,
}

impl From<Refusal> for Problem {
    fn from(Refusal { code, detail, field, id, retry_after_seconds }: Refusal) -> Problem {
        let status = status(code);
        Problem {
            r#type: format!("urn:rhythm:problem:{code}"),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code: code.into(),
            detail,
            field,
            id,
            retry_after_seconds,
        }
    }
}

fn status(code: Code) -> StatusCode {
    match code {
        Code::Unreadable | Code::InvalidCursor => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::NotExhausted
        | Code::NotResendable
        | Code::NotFailed
        | Code::StaleGeneration
        | Code::WorkspaceNotOperational
        | Code::SecretAlreadyShown
        | Code::WrongState => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::InvalidField | Code::IdempotencyMismatch => StatusCode::UNPROCESSABLE_ENTITY,
        Code::OverLimit => StatusCode::TOO_MANY_REQUESTS,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}
