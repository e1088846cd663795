// orrery dev adds this to a game's pages. It is told the state whenever that changes:
//
//   page             a stamp of the running build's files and types
//   run              a count that rises each time a build is started
//   problem, detail  what is wrong, or ""
{
  const served = document.currentScript.dataset; // the state when this page was served; the stand-in has no page
  let run = Number(served.run);
  let closed = !served.page; // whether there is no client that would reconnect by itself
  addEventListener("orrery:closed", () => {
    closed = true;
  });

  const host = document.createElement("orrery-dev");
  const panel = host.attachShadow({ mode: "open" });
  panel.innerHTML = `
    <style>
      section {
        all: initial; position: fixed; inset: auto 0 0; z-index: 2147483647; max-height: 50vh; overflow: auto;
        padding: 14px 20px; border-top: 3px solid #ff5c5c; background: #1b1113; color: #f3e6e6;
        font: 15px/1.5 system-ui, sans-serif;
      }
      pre { margin: 8px 0 0; font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
      strong { color: #ff9a9a; }
      button { float: right; border: 1px solid #fff4; border-radius: 4px; background: none; color: inherit; font: inherit; cursor: pointer; }
    </style>
    <section role="alert"><button type="button">Hide</button><strong></strong><pre></pre></section>`;
  panel.querySelector("button").onclick = () => host.remove();

  const show = (problem, detail) => {
    panel.querySelector("strong").textContent = problem;
    panel.querySelector("pre").textContent = detail;
    if (problem) document.documentElement.append(host);
    else host.remove();
  };

  const listen = () => {
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/orrery/dev/state`);
    socket.onmessage = ({ data }) => {
      const state = JSON.parse(data);
      const restarted = state.page && state.run !== run;
      run = state.run;
      if (restarted && (closed || state.page !== served.page)) location.reload();
      else show(state.problem, state.detail);
    };
    socket.onopen = () => {
      socket.onclose = () => {
        run = -1; // the next dev counts afresh
        show("orrery dev has stopped.", "This page will carry on when it is started again.");
        listen();
      };
    };
    socket.onclose = () => setTimeout(listen, 500);
  };
  listen();
}
