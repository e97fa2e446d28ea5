"""Mininet's prompt, with commands for the emulated links."""

import json
import shutil
import subprocess
import sys
from typing import Any

from ...core import InputError, TcplabError, words
from ...core.errors import suggest
from .network import LiveNetwork

# isort: split
# The import above has made Mininet importable on every Python.
from mininet.cli import CLI
from mininet.log import lg

_IPERF_PORT, _IPERF_SECONDS = 5299, 5
_GREETING = """\
This is the network of '{name}', without its traffic. Its nodes are {nodes}.
{links}
Try:  {source} ping -c 3 {target}
      iperf                        TCP from {source} to {target} for 5 s
      set {link}.rate 2 Mbit/s
      links, help, exit
Programs use the congestion control {default} unless they choose another, as 'iperf3 -C reno' does."""
_FIRST_LINK = {"dumbbell": "bottleneck", "parking_lot": "bottlenecks.0"}
_UNAVAILABLE = ("dpctl", "switch", "ports", "iperfudp", "xterm", "gterm", "x")


class Prompt(CLI):  # type: ignore[misc]
    helpStr = (
        "Run any program on a node; the names of nodes stand for their addresses:\n"
        "  sender ping -c 3 receiver\n"
        "  receiver iperf3 -s -D\n"
        "  sender tcpdump -i sender-eth0 -s 128 -w sender.pcap &\n"
        "Ctrl-C stops the program, and 'exit' ends the network with all that runs in it.\n\n"
    )

    def __init__(self, network: LiveNetwork) -> None:
        """Returns when the user leaves. Where the commands come from a file, the first bad one ends them."""
        self.network, self.failed = network, False
        lg.handlers[0].setStream(sys.stdout)
        if sys.stdin.isatty():
            print(self._greeting())
        else:
            self.prompt = ""
        super().__init__(network.mininet)

    def _greeting(self) -> str:
        scenario = self.network.scenario
        return _GREETING.format(
            name=scenario.name,
            nodes=", ".join(scenario.network.blueprint.nodes),
            links="\n".join(f"  {line.partition(' | ')[0]}" for line in self.network.describe_links()),
            source=scenario.running[0][1].source,
            target=scenario.running[0][1].target,
            link=_FIRST_LINK.get(getattr(scenario.topology, "kind", ""), f"links.{min(scenario.lanes) // 2}"),
            default=self.network.default_congestion_control,
        )

    @classmethod
    def initReadline(cls) -> None:
        """Mininet would keep a history in the home folder."""

    def get_names(self) -> list[str]:
        return [name for name in super().get_names() if name.removeprefix("do_") not in _UNAVAILABLE]

    def onecmd(self, line: str) -> Any:
        try:
            if (first := self.parseline(line)[0]) in self.mn:
                return self.default(line)
            known = [name[3:] for name in self.get_names() if name.startswith("do_")]
            if line.strip() and first not in known:
                hint = suggest(first or "", {*known, *self.mn} - {"EOF"})
                if shutil.which(first or ""):
                    hint = f"put a node before it, as in '{next(iter(self.mn))} {line.strip()}'"
                raise InputError(f"'{line.split()[0]}' is no command and no node; {hint}")
            return super().onecmd(line)
        except TcplabError as error:
            print(f"tcplab: {error}", file=sys.stderr)
            self.failed = not self.isatty()
            return self.failed
        finally:
            sys.stdout.flush()

    def waitForNode(self, node: Any) -> None:
        if self.isatty():
            return super().waitForNode(node)  # type: ignore[no-any-return]
        # Mininet would hand the following commands to the program as its input.
        try:
            while node.waiting:
                print(node.monitor().replace("\r", ""), end="", flush=True)
        except KeyboardInterrupt:
            raise TcplabError("stopped") from None
        return None

    def do_set(self, line: str) -> None:
        """Change a link at once, with the keys of a scenario's topology. 'none' removes a setting.
        Usage: set bottleneck.rate 2 Mbit/s
               set bottleneck.loss 1 %
               set bottleneck.reverse.delay 100 ms
               set bottleneck.policer.rate 50 %"""
        path, *value = line.replace("=", " ").replace(":", " ").split() or [""]
        if not value:
            raise InputError("give a key and a value, as in 'set bottleneck.rate 2 Mbit/s'")
        text = " ".join(value)
        self.network.change(path, None if text.lower() in ("none", "null") else text)
        self.do_links("")

    def do_links(self, _line: str) -> None:
        """Show each shaped link's settings, and what it holds, has sent and has dropped."""
        print("\n".join(self.network.describe_links()))

    def do_link(self, line: str) -> None:
        """Take the link between two nodes down, or bring it up again.
        Usage: link r1 r2 down"""
        *ends, state = line.split() or [""]
        if len(ends) != 2 or state not in ("up", "down"):
            raise InputError("give two nodes and 'up' or 'down', as in 'link r1 r2 down'")
        if not self.mn.linksBetween(*map(self._node, ends)):
            raise InputError(f"no link joins {ends[0]} and {ends[1]}; 'net' lists the links")
        super().do_link(line)
        for name in ends if state == "up" else ():
            self.network.restore_routes(name)

    def do_iperf(self, line: str) -> None:
        """Measure TCP's goodput with iperf3; by default for 5 s between the ends of the first flow.
        Usage: iperf [FROM TO] [SECONDS]"""
        names, first = line.split(), self.network.scenario.running[0][1]
        seconds = names.pop() if names and names[-1].isdecimal() else str(_IPERF_SECONDS)
        if len(names) not in (0, 2) or not int(seconds):
            raise InputError("give two nodes or none, and then the seconds, as in 'iperf sender receiver 10'")
        if not shutil.which("iperf3"):
            raise TcplabError("this needs the program iperf3; install the package iperf3")
        source, target = map(self._node, names or (first.source, first.target))
        control, common = self.network.wanted_congestion_control, ["iperf3", "--port", str(_IPERF_PORT)]
        client = ["--client", target.IP(), "--time", seconds, "--congestion", control, "--json"]
        with target.popen([*common, "--server", "--one-off", "--forceflush"]) as server:
            try:
                server.stdout.readline()  # it listens before it prints
                with source.popen([*common, *client, "--connect-timeout", "30000"]) as process:
                    try:
                        report = json.loads(process.communicate(timeout=int(seconds) + 60)[0])
                    finally:
                        process.kill()
            except (subprocess.TimeoutExpired, json.JSONDecodeError):
                raise TcplabError("iperf3 did not finish") from None
            finally:
                server.kill()
        if "error" in report:
            raise TcplabError(f"iperf3: {report['error']}")
        goodput, sender = (
            report["end"]["sum_received"]["bits_per_second"],
            report["end"]["streams"][0]["sender"],
        )
        print(
            f"{source.name} to {target.name} with {control}: {words.rate(goodput)}, "
            f"mean RTT {words.duration(sender['mean_rtt'] / 1e6)}, {sender['retransmits']:,} resent"
        )

    def _node(self, name: str) -> Any:
        if name not in self.mn:
            raise InputError(f"there is no node '{name}'; {suggest(name, self.mn)}")
        return self.mn[name]
