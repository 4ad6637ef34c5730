apiVersion: apps/v1
kind: Deployment
metadata:
  name: shaped
spec:
  template:
    spec:
      containers:
        - name: shaped
          env:
            - { name: SHAPED_ALLOW_PLAINTEXT, value: "false" }
            - { name: SHAPED_TLS_CERT, value: /etc/shaped-tls/tls.crt }
            - { name: SHAPED_TLS_KEY, value: /etc/shaped-tls/tls.key }
            - { name: SHAPED_TLS_CLIENT_CA, value: /etc/shaped-tls/ca.crt }
          volumeMounts:
            - { name: tls, mountPath: /etc/shaped-tls, readOnly: true }
      volumes:
        - name: tls
          secret:
            secretName: shaped-tls
            defaultMode: 0440
