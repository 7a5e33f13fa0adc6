//! Serves pages on loopback and records what browsers ask for, which is how a page reports what happened to it.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};

use super::{fixture_path, within_patience};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: String,
    /// With its query, as it was sent.
    pub path: String,
    pub body: String,
}

struct Site {
    pages: Vec<(String, String)>,
    requests: Mutex<Vec<Request>>,
}

/// Answers with the given pages, then with the files of `tests/fixtures`, and with no content to all else.
pub struct PageServer {
    address: SocketAddr,
    site: Option<Arc<Site>>,
}

impl PageServer {
    /// Each page is a path such as `/form` and its HTML, or `Location: ` and the address that it redirects to.
    pub fn start(pages: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let pages = pages.iter().map(|&(path, html)| (path.to_owned(), html.to_owned())).collect();
        let site = Arc::new(Site { pages, requests: Mutex::default() });
        let (address, served) = (listener.local_addr().unwrap(), Arc::downgrade(&site));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| served.strong_count() > 0) {
                // Browsers open connections that they leave silent, so each gets a thread.
                let site = served.clone();
                std::thread::spawn(move || answer(&stream, &site));
            }
        });
        Self { address, site: Some(site) }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.site.iter().flat_map(|site| site.requests.lock().unwrap().clone()).collect()
    }

    /// Waits for a request whose path begins so.
    #[track_caller]
    pub fn await_request(&self, start: &str) -> Request {
        match within_patience(|| self.requests().into_iter().find(|request| request.path.starts_with(start)))
        {
            Some(request) => request,
            None => panic!("no request for {start} among {:#?}", self.requests()),
        }
    }
}

impl Drop for PageServer {
    fn drop(&mut self) {
        self.site = None;
        // This wakes the listening thread, which then finds the site gone.
        let _ = TcpStream::connect(self.address);
    }
}

fn answer(mut stream: &TcpStream, site: &Weak<Site>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first().map(String::as_str).unwrap_or_default().split(' ');
    let (Some(method), Some(path), Some(site)) = (words.next(), words.next(), site.upgrade()) else {
        return Ok(());
    };
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    site.requests.lock().unwrap().push(Request { method: method.to_owned(), path: path.to_owned(), body });

    let page = path.split('?').next().unwrap_or(path);
    let given = site.pages.iter().find(|(known, _)| known == page).map(|(_, html)| html.clone());
    let file = || fs::read_to_string(fixture_path(page.trim_start_matches('/'))).ok();
    match given.or_else(|| (!page.contains("..")).then(file).flatten()) {
        Some(header) if header.starts_with("Location: ") => {
            write!(stream, "HTTP/1.1 302 Found\r\n{header}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        }
        Some(html) => write!(
            stream,
            "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {}\r\n\
             Connection: close\r\n\r\n{html}",
            html.len()
        ),
        None => stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"),
    }
}
