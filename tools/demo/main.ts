/** `npm run demo`. On a terminal the lab stays up afterwards, until Ctrl-C. */
import { once } from "node:events";
import { dirname } from "node:path";
import { kubernetesWithOperator } from "../lab/choice.js";
import { SCENES } from "./scenes.js";
import { Stage } from "./stage.js";

const { lab, inside } = await kubernetesWithOperator();
try {
  const stage = new Stage(inside);
  for (const scene of SCENES) await scene(stage);
  if (lab) {
    console.log(
      `\nTo look around, in another shell:\n  export KUBECONFIG=${lab.kubeconfig} PATH=${dirname(lab.kubectl)}:$PATH\n  kubectl get etcd,pods`,
    );
    console.log(
      process.stdin.isTTY
        ? "Ctrl-C ends the lab, and leaves nothing behind."
        : "There is no terminal, so the lab ends now.",
    );
    if (process.stdin.isTTY) await once(process, "SIGINT");
  }
} finally {
  await lab?.stop();
}
