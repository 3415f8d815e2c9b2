//! Downloads, from a hub that the test serves.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use tempfile::TempDir;

use crate::rig::{Outcome, gpt};
use crate::tiny::Tiny;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Has the model `us/tiny`, whose old name is `tiny`, and the same as `us/private` for one token.
struct Hub {
    url: String,
    home: TempDir,
    state: Arc<Mutex<State>>,
}

struct State {
    model: TempDir,
    requests: usize,
    /// Whether the connection breaks in the middle of the weights.
    is_flaky: bool,
}

impl Hub {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let state = State { model: Tiny::counting().save(), requests: 0, is_flaky: false };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        thread::spawn(move || {
            listener.incoming().for_each(|client| shared.lock().unwrap().answer(&client.unwrap()));
        });
        Self { url, home: TempDir::new().unwrap(), state }
    }

    fn gpt(&self, name: &str) -> Command {
        let mut command = gpt(name, 2, "a");
        command.env("HF_ENDPOINT", &self.url).env("HF_HOME", self.home.path());
        command
    }
}

impl State {
    fn answer(&mut self, mut client: &TcpStream) {
        self.requests += 1;
        let lines = BufReader::new(client).lines().map(Result::unwrap);
        let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let path = request[0].split(' ').nth(1).unwrap();
        let (model, rest) = path.split_once("/resolve/").unwrap();
        let name = Path::new(rest).file_name().unwrap();
        let is_open = model == "/us/tiny"
            || model == "/us/private" && request.iter().any(|line| line.ends_with("Bearer secret"));
        let (status, body) = match fs::read(self.model.path().join(name)) {
            _ if model == "/tiny" => (format!("307 Moved\r\nlocation: /us{path}"), vec![]),
            _ if !is_open => ("401 Unauthorized".into(), vec![]),
            Ok(body) => (format!("200 OK\r\nx-repo-commit: {COMMIT}"), body),
            Err(_) => ("404 Not Found".into(), vec![]),
        };
        let len = body.len();
        write!(client, "HTTP/1.1 {status}\r\ncontent-length: {len}\r\nconnection: close\r\n\r\n")
            .unwrap();
        if request[0].starts_with("GET") {
            let is_cut = self.is_flaky && name == "model.safetensors";
            client.write_all(&body[..if is_cut { len / 2 } else { len }]).unwrap();
        }
    }
}

#[test]
fn a_model_is_downloaded_once_into_the_hubs_cache() {
    let hub = Hub::start();
    let [text, progress] = hub.gpt("us/tiny").printed();
    assert_eq!((text.as_str(), progress.matches("downloading").count()), ("abc\n", 3));
    let cached = hub.home.path().join("hub/models--us--tiny");
    assert_eq!(fs::read_to_string(cached.join("refs/main")).unwrap(), COMMIT);
    assert_eq!(cached.join("snapshots").join(COMMIT).read_dir().unwrap().count(), 3);

    let requests = hub.state.lock().unwrap().requests;
    assert_eq!(hub.gpt("us/tiny").printed()[0], "abc\n");
    assert_eq!(hub.state.lock().unwrap().requests, requests);
}

#[test]
fn a_broken_download_is_an_error_and_the_next_run_mends_it() {
    let hub = Hub::start();
    hub.state.lock().unwrap().is_flaky = true;
    hub.gpt("us/tiny").fails_with("cannot download model.safetensors");
    hub.state.lock().unwrap().is_flaky = false;
    assert_eq!(hub.gpt("us/tiny").printed()[0], "abc\n");
}

#[test]
fn it_follows_a_renamed_model_and_sends_the_users_token() {
    let hub = Hub::start();
    assert_eq!(hub.gpt("tiny").printed()[0], "abc\n");
    hub.gpt("us/private").fails_with("needs a valid HF_TOKEN");
    assert_eq!(hub.gpt("us/private").env("HF_TOKEN", "secret").printed()[0], "abc\n");
}

#[test]
fn what_the_hub_lacks_is_named() {
    let hub = Hub::start();
    hub.gpt("us/absent").fails_with("us/absent does not exist");
    fs::remove_file(hub.state.lock().unwrap().model.path().join("model.safetensors")).unwrap();
    hub.gpt("us/tiny").fails_with("there is no model.safetensors at");
    gpt("us/tiny", 1, "a").fails_with("cannot get config.json from no hub/us/tiny");
}
