// The server's routes, which lie beside this page's folder wherever an application has mounted them.

import { input, part } from "./page.js";

const ROOT = new URL("..", location.href);

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} token */
export const useToken = (token) => sessionStorage.setItem(ROOT.href, token);

part("signing").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(input("token").value.trim());
  location.reload();
});

/** @type {(method: string, route: string, body?: unknown) => Promise<any>} */
export async function request(method, route, body) {
  const token = sessionStorage.getItem(ROOT.href);
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  const response = await fetch(new URL(route, ROOT), { method, headers, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    part("signing").hidden &&= response.status !== 401;
    throw new Refusal(answer.error ?? `The server answered ${response.status}.`, response.status);
  }
  return answer;
}

/** @type {(route: string, query: Record<string, string>) => WebSocket} */
export function openSocket(route, query) {
  const [address, token] = [new URL(route, ROOT), sessionStorage.getItem(ROOT.href)];
  address.protocol = address.protocol.replace("http", "ws");
  address.search = String(new URLSearchParams(token ? { ...query, token } : query));
  return Object.assign(new WebSocket(address), { binaryType: "arraybuffer" });
}
