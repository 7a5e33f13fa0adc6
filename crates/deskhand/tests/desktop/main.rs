//! Tests against real applications, each on a private desktop. They share one binary, to be linked once.
#![cfg(target_os = "linux")]

#[allow(dead_code)]
mod harness;

mod agents;
mod app_names;
mod attach;
mod clipboard;
mod controls;
mod crashes;
mod daemon;
mod desk;
mod doctor;
mod documents;
mod editing;
mod endpoints;
mod finding;
mod first_flow;
mod flows;
mod frame;
mod front_ends;
mod gestures;
mod input_delivery;
mod java;
mod jobs;
mod key_filter;
mod library;
mod live_tree;
mod manual;
#[path = "../support/mcp.rs"]
mod mcp;
mod modal_dialogs;
mod named_desktops;
mod network;
mod observe;
mod panel;
#[path = "../support/panel_http.rs"]
mod panel_http;
mod private_desktop;
mod private_home;
mod providers;
mod record;
mod rules;
mod secrets;
mod selections;
mod sight;
mod slow_sql;
mod suites;
mod upgrade;
mod verbs;
mod vision;
mod wayland;
mod web;
mod x11_keys;
mod x11_windows;
