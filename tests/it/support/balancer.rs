//! Stands in for a Service: passes each connection to the next of some replicas.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub struct Balancer {
    address: String,
    state: Arc<Mutex<State>>,
}

struct State {
    /// Empty once it has stopped.
    replicas: Vec<String>,
    clients: Vec<TcpStream>,
}

impl Balancer {
    pub fn start(address: &str, replicas: &[String]) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let state = Arc::new(Mutex::new(State { replicas: replicas.into(), clients: Vec::new() }));
        let shared = state.clone();
        thread::spawn(move || {
            for (number, client) in listener.incoming().flatten().enumerate() {
                let mut state = shared.lock().unwrap();
                if state.replicas.is_empty() {
                    return;
                }
                let Ok(server) = TcpStream::connect(&state.replicas[number % state.replicas.len()]) else { continue };
                state.clients.push(client.try_clone().unwrap());
                relay(client.try_clone().unwrap(), server.try_clone().unwrap());
                relay(server, client);
            }
        });
        Self { address: address.into(), state }
    }

    /// Also ends the open connections.
    pub fn send_only_to(&self, replicas: &[String]) {
        let mut state = self.state.lock().unwrap();
        state.replicas = replicas.into();
        for client in state.clients.drain(..) {
            drop(client.shutdown(Shutdown::Both));
        }
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || drop((io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both))));
}

impl Drop for Balancer {
    fn drop(&mut self) {
        self.send_only_to(&[]);
        // Wakes the listener.
        drop(TcpStream::connect(&self.address));
    }
}
