"""Runs a command on two CPU ranks through `accelerate launch`, with every socket on loopback."""

import os
import socket
import subprocess
import sys


def launch(*arguments, **environment):
    command = [sys.executable, __file__, *map(str, arguments)]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", **environment}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr[-6000:]
    return done


def _launch_on_loopback(arguments):
    from accelerate.commands.launch import launch_command, launch_command_parser
    from torch.distributed import TCPStore
    from torch.distributed.elastic.rendezvous import static_tcp_rendezvous

    # Left to itself, the rendezvous store listens on all interfaces.
    listener = socket.socket()
    listener.bind(("127.0.0.1", 0))
    port = listener.getsockname()[1]

    def loopback_store(*args, **kwargs):
        listener.listen()
        return TCPStore(*args, **kwargs, master_listen_fd=listener.detach())

    static_tcp_rendezvous.TCPStore = loopback_store
    options = f"--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port {port}"
    launch_command(launch_command_parser().parse_args([*options.split(), *arguments]))


if __name__ == "__main__":
    _launch_on_loopback(sys.argv[1:])
