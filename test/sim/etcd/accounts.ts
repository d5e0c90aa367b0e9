/** etcd's users and roles, by their names alone. No call is refused for a lack of rights. */
import type { World } from "../world.js";

type Method = (world: World, request: { name?: string; role?: string }) => unknown;

const accepted: Method = () => ({});

export const AUTH_METHODS: Record<string, Method> = {
  "Auth/AuthStatus": ({ hasAuth }) => ({ enabled: hasAuth }),
  "Auth/AuthEnable": (world) => (world.hasAuth = true),
  "Auth/AuthDisable": (world) => (world.hasAuth = false),
  "Auth/UserList": ({ users }) => ({ users: [...users] }),
  "Auth/UserAdd": ({ users }, { name = "" }) => users.add(name),
  "Auth/UserDelete": ({ users }, { name = "" }) => users.delete(name),
  "Auth/UserGet": () => ({ roles: [] }),
  "Auth/UserChangePassword": accepted,
  "Auth/UserGrantRole": accepted,
  "Auth/RoleList": ({ roles }) => ({ roles: [...roles] }),
  "Auth/RoleAdd": ({ roles }, { name = "" }) => roles.add(name),
  "Auth/RoleDelete": ({ roles }, { role = "" }) => roles.delete(role),
  "Auth/RoleGet": () => ({ perm: [] }),
  "Auth/RoleGrantPermission": accepted,
};
