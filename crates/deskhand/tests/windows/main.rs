//! deskhand.exe against real windows, on Windows or under Wine, judged by a window's own log or a saved file.

#![cfg(windows)]

mod attach;
mod crashes;
mod doctor;
mod dotnet;
mod flows;
mod frame;
mod gestures;
mod guards;
mod harness;
mod launching;
mod library;
#[path = "../support/mcp.rs"]
mod mcp;
mod panel;
#[path = "../support/panel_http.rs"]
mod panel_http;
mod record;
mod rules;
mod secrets;
mod suites;
mod verbs;
mod web;
