//! Answers every error with a problem document.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::app::Error;
use crate::contract::Problem;
use crate::domain::refusal::{Code, Refusal};

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        let code = match error {
            Error::Refused(refusal) => return refusal.into(),
            Error::Outage(ref outage) if outage.is_lasting => Code::Internal,
            Error::Outage(_) | Error::Contended => Code::Unavailable,
            Error::Read(_) | Error::Panicked => Code::Internal,
        };
        tracing::error!(%error, "the request failed");
        Refusal::new(code, error.to_string()).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let advice = match self.code.known() {
            Some(Code::Unauthenticated) => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            Some(Code::Unavailable) => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
            _ => self.retry_after_seconds.map(|seconds| (header::RETRY_AFTER, seconds.into())),
        };
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, content_type, Json(self)).into_response();
        response.headers_mut().extend(advice);
        response
    }
}
