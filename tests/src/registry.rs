//! A folder of packed releases, served on loopback: as files, and as an npm registry.

use std::{
    net::{Ipv4Addr, TcpListener},
    path::Path,
    process::Command,
    thread,
};

use serde_json::{Value, json};

use crate::model::http::{self, Response};

/// Serves until the test's process ends. Returns the address.
pub fn serve(folder: &Path) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (folder, url) = (folder.to_owned(), address.clone());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A client may hang up on a package that is for another platform.
            let _ = http::serve(stream, |request| answer(&folder, &url, &request.path[1..]));
        }
    });
    address
}

fn answer(folder: &Path, url: &str, name: &str) -> Response {
    if let Ok(bytes) = fs_err::read(folder.join(name)) {
        return Response::file(bytes);
    }
    let version = env!("CARGO_PKG_VERSION");
    let tarball = format!("{name}-{version}.tgz");
    let unpacked = Command::new("tar")
        .args(["-xzOf", &tarball, "package/package.json"])
        .current_dir(folder)
        .output();
    let Ok(mut manifest) = serde_json::from_slice::<Value>(&unpacked.unwrap().stdout) else {
        return Response::json(404, &json!({"error": "not found"}));
    };
    manifest["dist"] = json!({"tarball": format!("{url}/{tarball}")});
    Response::json(
        200,
        &json!({"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}),
    )
}
