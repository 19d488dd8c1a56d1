package sandbox

import (
	"path/filepath"
	"slices"
)

// namespaceCure says how to get the right to make namespaces, by the kernel's settings under root.
func namespaceCure(root string) string {
	is := func(setting, value string) bool {
		return slices.Equal(readWords(filepath.Join(root, "proc/sys"), setting), []string{value})
	}
	switch {
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor restricts user namespaces, as Ubuntu 24.04 does by default: " +
			"run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and put that setting in " +
			"/etc/sysctl.d/60-apparmor-namespace.conf to keep it (docs/jobs.md has a profile for Scoreline alone)"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "user namespaces are switched off: run `sudo sysctl kernel.unprivileged_userns_clone=1`"
	case is("user/max_user_namespaces", "0"):
		return "user namespaces are switched off: run `sudo sysctl user.max_user_namespaces=15000`"
	}
	return "it needs bubblewrap 0.6 or later (" + installCommands + ") and the right to make namespaces, " +
		"which containers and AppArmor often withhold; grant it"
}
