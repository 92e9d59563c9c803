import { expect, it } from "vitest";
import { classifyConnections } from "../../src/testbox/audit/classify.ts";
import { endpointOf, readTraceLine } from "../../src/testbox/audit/endpoints.ts";

it("strace's lines give where a program connected to, without lookups and the system's own sockets", () => {
  const lines = [
    '17 connect(20<TCP:[297145]>, {sa_family=AF_INET, sin_port=htons(5432), sin_addr=inet_addr("10.0.0.5")}, 16 <unfinished ...>',
    "17 connect(20<TCPv6:[296683]>, {sa_family=AF_INET6, sin6_port=htons(80), sin6_flowinfo=htonl(0), " +
      'inet_pton(AF_INET6, "::ffff:10.0.0.6", &sin6_addr), sin6_scope_id=0}, 28) = 0',
    '17 connect(3<UNIX-STREAM:[1]>, {sa_family=AF_UNIX, sun_path="/run/postgresql/.s.PGSQL.5432"}, 110) = 0',
    '17 connect(3<UDP:[2]>, {sa_family=AF_INET, sin_port=htons(5432), sin_addr=inet_addr("10.0.0.5")}, 16) = 0',
    '17 connect(21<UNIX-STREAM:[296680]>, {sa_family=AF_UNIX, sun_path="/var/run/nscd/socket"}, 110) = -1 ENOENT',
    "17 <... connect resumed>) = 0",
  ];
  expect(lines.map(readTraceLine).filter(Boolean)).toEqual([
    { host: "10.0.0.5", port: 5432 },
    { host: "10.0.0.6", port: 80 },
    { host: "/run/postgresql/.s.PGSQL.5432", port: 5432 },
  ]);
});

it.each([
  ["https://search.example.com/v1", { host: "search.example.com", port: 443 }],
  ["postgres:///app?host=/run/postgresql&port=5433", { host: "/run/postgresql", port: 5433 }],
  ["redis://[::1]", { host: "::1", port: 6379 }],
  ["kafka.example.com:9092", { host: "kafka.example.com", port: 9092 }],
])("the address %s leads to its host and port", (address, endpoint) => {
  expect(endpointOf(address)).toEqual(endpoint);
});

it("a source on this machine is known by any of its addresses, even if the base lists it too", () => {
  const declared = [
    { name: "shared", role: "base", hosts: ["localhost"], port: 5432 },
    { name: "db", role: "source", hosts: ["localhost"], port: 5432 },
    { name: "db", role: "store", hosts: ["127.0.0.1"], port: 20_000 },
  ];
  const hosts = ["::1", "/run/postgresql/.s.PGSQL.5432", "192.168.1.9", "10.0.0.5"];
  const seen = new Map([["app", hosts.map((host) => ({ host, port: 5432, count: 1 }))]]);
  expect(classifyConnections(seen, declared, ["192.168.1.9"])).toMatchObject({
    connections: [
      { service: "app", to: "db", role: "source", count: 3 },
      { service: "app", to: "10.0.0.5:5432", role: "undeclared", count: 1 },
    ],
    unused: [{ name: "shared" }, { name: "db", role: "store" }],
  });
});
