package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.isInstance;

import java.util.LinkedHashMap;
import java.util.Map;

/** Says which objects of an application context outlive its tests. */
final class SpringBeans {
    private SpringBeans() {}

    /** Takes the singletons that are new since the last call, as some are made only when a test asks for them. */
    static void share(Object context, String setup) throws ReflectiveOperationException {
        Object factory = call(context, "getBeanFactory");
        DifaState.addBoundary(context);
        DifaState.addBoundary(factory);
        Map<String, Object> added = new LinkedHashMap<>();
        for (String name : (String[]) call(factory, "getSingletonNames")) {
            Object bean = call(factory, "getSingleton", name);
            if (bean != null && DifaState.addBoundary(bean)) {
                added.put(name, bean);
            }
        }
        for (Map.Entry<String, Object> entry : added.entrySet()) {
            Object bean = withoutProxy(entry.getValue());
            DifaState.share(bean, entry.getKey());
            if (isInstance(bean, "org.springframework.cache.CacheManager")) {
                DifaState.shareInSetup(bean, setup, entry.getKey());
            }
        }
    }

    /** Another kind of source would make its target when asked. */
    private static Object withoutProxy(Object bean) throws ReflectiveOperationException {
        Object source = isInstance(bean, "org.springframework.aop.framework.Advised") ? call(bean, "getTargetSource") : null;
        return isInstance(source, "org.springframework.aop.target.SingletonTargetSource") ? withoutProxy(call(source, "getTarget")) : bean;
    }
}
